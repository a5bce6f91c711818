/* gears_wait, and the threads that are blocked in it.
 *
 * A worker first runs what it safely can on top of the waiting gear: its own children, and gears that
 * never wait. When there is none it hands its role to another thread and blocks, so a wait never keeps a
 * worker from the tasks that it waits for. */
#ifndef GEARS_WAIT_H
#define GEARS_WAIT_H

#include "debug/stall/wait_report.h"
#include "scheduler/runtime.h"

/* Gives the unhandled failure among the caller's tasks, or NULL. */
Failure *wait_for_tasks(Thread *thread);

/* Whether the gear may call gears_wait without its profile saying so. */
ALWAYS_INLINE bool wait_may_be_hidden(const Call *call) {
    return call->gear->traits & GEARS_GEAR_CALLS_UNKNOWN;
}

/* Lends this worker to another thread until that has run the call, or the call has blocked. */
void wait_for_turn_after(Thread *thread, Call *call);

bool wait_has_blocked_threads(void);

/* Nothing else may be running. */
const Blocked *wait_blocked_threads(void);

/* In the child of a fork, when no thread was blocked. */
void wait_forget(void);

/* For a stall that cancelling cannot end: gives up on their tasks, and wakes them with the failure. */
void wait_abandon_all(Local *local, Failure *failure);

#endif
