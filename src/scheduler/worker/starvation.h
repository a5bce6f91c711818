/* Avoids a deadlock: a blocked thread may hold a lock that the tasks on all the workers want. No worker is
 * then left to run what it waits for, or to resume it. So it checks periodically. If every worker that is
 * awake is blocked on a lock, it has its own tasks run on the GEARS_BLOCKING threads, and resumes without a
 * worker. */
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
