/* exit(0) first lets the caller's tasks finish. */
#ifndef GEARS_EXIT_WAIT_H
#define GEARS_EXIT_WAIT_H

#include "scheduler/state/thread.h"

/* Does nothing where the status or the caller rules that out. If a task fails, it ends the process. */
void exit_wait(int status);

#endif
