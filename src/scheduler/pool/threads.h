/* Starting and ending the runtime's own threads. Any thread may call. */
#ifndef GEARS_THREADS_H
#define GEARS_THREADS_H

#include "scheduler/state/runtime.h"

/* Starts a thread that threads_join will wait for, and gives 0 and its record; or gives an errno value. */
int thread_start(void (*main)(Thread *thread), Thread **started);

/* Says, once in a process, that the runtime carries on without a thread. */
void thread_report_shortage(int error);

/* Makes sure that the runtime will hear of this thread's end. */
Failure *thread_watch(Thread *thread);

/* Whether the caller has used less than half of its stack; and whether it has about as much left as a worker.
 */
bool thread_has_half_its_stack(void);
bool thread_has_workers_stack(void);

/* Makes the caller's next wait cover the tasks of the threads that have ended without waiting. */
void threads_adopt_orphans(Thread *thread);

void threads_join(void);

/* For the end of the process, which need not wait for them. */
void threads_detach(void);

/* Around a fork. The child forgets the other threads, and with `reuses_records` frees their records. */
void threads_lock(void);
void threads_unlock(void);
void threads_forget(bool reuses_records);

#endif
