/* A blocked thread may hold a lock that the tasks on all the workers want. Then no worker is left to run what
 * it waits for, or to resume it. So it looks now and then, and if every worker that is awake is blocked on a
 * lock, it has its own tasks run on the threads for GEARS_BLOCKING, and goes on without a worker. */
#ifndef GEARS_STARVATION_H
#define GEARS_STARVATION_H

#include "scheduler/pool/thread_pool.h"

/* What a blocked thread needs a worker for. */
typedef struct Needs {
    const ParkedThread *parked; /* its resumption */
    Ancestor descendants;       /* all zeros if it waits for no task */
} Needs;

/* Waits for the thread's semaphore. */
void starvation_await(Thread *thread, Needs *needs);

#endif
