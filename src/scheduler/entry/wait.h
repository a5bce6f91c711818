/* gears_wait: running the caller's tasks, blocking for the rest, and giving it back its data gears. */
#ifndef GEARS_WAIT_H
#define GEARS_WAIT_H

#include "scheduler/worker/blocked_threads.h"

/* Gives the failure among the caller's tasks, or NULL. */
Failure *wait_for_tasks(Thread *thread);

#endif
