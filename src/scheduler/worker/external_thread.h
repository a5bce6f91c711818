/* A program's own thread borrows a worker while it is in gears_wait. Otherwise it would need a free core to
 * wake on, and with a worker polling on each, every wait would end late. */
#ifndef GEARS_EXTERNAL_THREAD_H
#define GEARS_EXTERNAL_THREAD_H

#include "scheduler/state/thread.h"
#include "scheduler/worker/wait_state.h"

/* Waits a moment for the tasks. Returns true as soon as the thread has a worker to run them with. */
bool external_thread_join(Thread *thread, const Wait *wait);
void external_thread_leave(Thread *thread);

/* For a loop that the thread leads. The second is its `borrow_worker`, which the loop calls if it is long
 * enough to share. That may find none. */
bool external_thread_may_lead(const Thread *thread);
void external_thread_borrow(Thread *thread);
void external_thread_end_loop(Thread *thread);

/* For an idle worker's thread: hands the worker to a thread that is asking for one. Returns whether it
 * did. */
bool external_thread_grant(Thread *thread);

#endif
