/* Threads that block inside a gear or in gears_wait. One that runs a worker hands it to another thread, and
 * gets one back by a *resumption*, a call that becomes ready when its wait is over. */
#ifndef GEARS_BLOCKED_THREADS_H
#define GEARS_BLOCKED_THREADS_H

#include "scheduler/state/thread.h"
#include "scheduler/worker/wait_state.h"

/* Blocks until the awaited Task has finished, and gives its failure. With another thread's resumption,
 * the worker goes to that thread. */
Failure *blocked_threads_wait(Thread *thread, const Wait *wait, Call *resumption);

/* Lends the worker to another thread. Returns once that has run `call`, or the call has blocked; with no
 * call, once that thread has run out of work or used its time slice. */
void blocked_threads_yield(Thread *thread, Call *call);

bool blocked_threads_exist(void);

/* Nothing else may be running. */
const Blocked *blocked_threads_list(void);

/* In the child of a fork, when no thread was blocked. */
void blocked_threads_forget(void);

/* For a stall that cancelling cannot end: abandons the waiters' tasks, and wakes them with the failure. */
void blocked_threads_abandon(Local *local, Failure *failure);

#endif
