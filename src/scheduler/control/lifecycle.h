/* Starting and stopping the runtime, and counting the program's threads that use it. */
#ifndef GEARS_LIFECYCLE_H
#define GEARS_LIFECYCLE_H

#include "scheduler/state/thread.h"

/* Reads the environment, if the runtime is not running. */
Failure *runtime_configure(void);
Failure *runtime_set_workers(int count);

/* Starts the runtime if need be, and counts a program's thread as a supplier (see sleep.h). `reason` is the
 * thread's `has_tasks` or `is_declared`, which the first sets and the second clears. */
Failure *runtime_enter(Thread *thread, bool *reason);
void runtime_leave(Thread *thread, bool *reason);

/* A failure if the program is past its `__code main` or in gears_exit, as in an atexit handler. */
Failure *runtime_refusal(void);

/* For `__code main`: starts the runtime with the caller as worker 0, unless it is running already. */
Failure *runtime_start_as_worker(Thread *thread);
Failure *runtime_shutdown(Thread *thread);

/* For an exit handler: ends the threads, unless any task or supplier is left. `thread` may be NULL. */
void runtime_stop_if_idle(const Thread *thread);

#endif
