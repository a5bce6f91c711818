/* gears_wait: runs the caller's tasks, blocks for the rest, and writes its data gears back to the host. */
#ifndef GEARS_WAIT_H
#define GEARS_WAIT_H

#include "scheduler/worker/blocked_threads.h"

/* Returns the failure among the caller's tasks, or NULL. */
Failure *wait_for_tasks(Thread *thread);

#endif
