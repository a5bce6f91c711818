/* The pool of threads that run the workers. A worker moves to another thread when its own blocks in a gear.
 *
 * A worker that is awake has a thread, or is *unassigned*. A thread with no worker is *sleeping*, while its
 * last worker sleeps; or *spare*; or *parked*, inside a gears_wait. It waits on its semaphore, which is
 * posted once, by whichever thread takes it off its list, and then finds its worker in `given`.
 *
 * A worker is unassigned only when no new thread could be started for it. The first thread to sleep or become
 * spare then takes it, so all the workers share the threads that there are. If every thread is parked, one of
 * them *stands in*: it runs one call nested in its waiting gear, and parks again. So no unassigned worker is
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

/* The thread of `__code main` counts as one of the pool's, and so does any other thread of the program while
 * it has borrowed a worker. */
void thread_pool_count_external(int change);

/* Reserves a thread for the worker, unless that would make more than two threads for each worker. Also
 * returns true while a worker is unassigned, since that one needs the caller's thread. */
bool thread_pool_reserve(Worker *worker);

/* Finds a thread for a worker that is awake. */
void thread_pool_assign(Worker *worker);

/* Each of these three is followed by thread_pool_await. With a NULL thread, the worker sleeps without one. */
void thread_pool_sleep(Thread *thread, Worker *worker);
void thread_pool_add_spare(Thread *thread);
/* Returns false, and does not park, if the wait is over. */
bool thread_pool_park(ParkedThread *parked);

/* Both set thread->worker, to NULL if the runtime is stopping. The first waits for the thread's semaphore;
 * the second is for a caller that has done so itself. */
void thread_pool_await(Thread *thread);
void thread_pool_accept(Thread *thread);

/* Ends a wait. Returns whether its thread took the worker: one that is standing in has a worker already. */
bool thread_pool_resume(ParkedThread *parked, Worker *worker);

/* Wakes the sleeping and spare threads, once the runtime is stopping. */
void thread_pool_stop(void);

/* Resets the pool after its threads have been joined, or lost in a fork. `has_worker` is the caller's. */
void thread_pool_forget(bool has_worker);

#endif
