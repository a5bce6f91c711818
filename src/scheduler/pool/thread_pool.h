/* The threads that play the workers.
 *
 * A worker that is awake has a thread, or is *unplayed*. A thread with no worker is *resting*, while its own
 * worker sleeps; or *spare*; or *parked*, inside a gears_wait. It waits on its semaphore, which is posted
 * once, by whoever takes it off its list, and then finds its worker in `given`.
 *
 * A worker is unplayed only when no new thread could be started for it. The first thread to rest or turn
 * spare then takes it, so all the workers share the threads that there are. If every thread is parked, one of
 * them *stands in*: it runs one call on top of its waiting gear, and parks again. So no unplayed worker is
 * ever left with all the threads idle, and since it counts as activity it hides no stall. One lock guards the
 * lists. */
#ifndef GEARS_THREAD_POOL_H
#define GEARS_THREAD_POOL_H

#include "scheduler/state/thread.h"

/* One gears_wait that has given up its worker. All zeros but `thread` to begin with. */
typedef struct ParkedThread {
    Thread *thread;
    struct ParkedThread *next, **link; /* `link` is NULL unless it is parked */
    atomic_bool is_over;
} ParkedThread;

/* Makes sure that there is a thread, so that every task can be run. */
Failure *thread_pool_ensure(void);

/* The thread of `__code main` counts as one of the crew, and so does another of the program's while it has
 * borrowed a worker. */
void thread_pool_count_external(int change);

/* Sets a thread aside for the worker, unless that would make more than two threads for each worker. It also
 * gives true while a worker is unplayed, which needs the caller's thread. */
bool thread_pool_reserve(Worker *worker);

/* Finds a thread for a worker that is awake. */
void thread_pool_assign(Worker *worker);

/* Each of these three is followed by thread_pool_await. With a NULL thread, the worker sleeps without one. */
void thread_pool_sleep(Thread *thread, Worker *worker);
void thread_pool_add_spare(Thread *thread);
/* Gives false, and does not park, if the wait is over. */
bool thread_pool_park(ParkedThread *parked);

/* Sets thread->worker; to NULL if the runtime is stopping. The second follows the thread's own wait for its
 * semaphore. */
void thread_pool_await(Thread *thread);
void thread_pool_accept(Thread *thread);

/* Ends a wait. Gives whether its thread took the worker: one that is standing in has a worker already. */
bool thread_pool_resume(ParkedThread *parked, Worker *worker);

/* Wakes the threads that are resting or spare, once the runtime is stopping. */
void thread_pool_stop(void);

/* When the threads have been joined, or left behind by a fork. The caller plays a worker or does not. */
void thread_pool_forget(bool has_worker);

#endif
