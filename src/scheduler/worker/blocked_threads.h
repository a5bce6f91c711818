/* Threads that block inside a gear or in gears_wait. One that plays a worker gives it to another thread, and
 * is given one back by a *resumption*, a call that becomes ready when its wait is over. */
#ifndef GEARS_BLOCKED_THREADS_H
#define GEARS_BLOCKED_THREADS_H

#include "debug/stall/wait_report.h"
#include "scheduler/state/runtime.h"

/* Blocks until the frame's children have finished, and gives their failure. With another thread's resumption,
 * the worker goes to that thread. */
Failure *blocked_wait(Thread *thread, Frame *frame, Call *resumption);

/* Lends the worker to another thread. It comes back once that has run `call` or the call has blocked; or with
 * no call, once it has run out of work or has had its turn. */
void blocked_lend_worker(Thread *thread, Call *call);

bool wait_has_blocked_threads(void);

/* Nothing else may be running. */
const Blocked *wait_blocked_threads(void);

/* In the child of a fork, when no thread was blocked. */
void wait_forget(void);

/* For a stall that cancelling cannot end: gives up on their tasks, and wakes them with the failure. */
void wait_abandon_all(Local *local, Failure *failure);

#endif
