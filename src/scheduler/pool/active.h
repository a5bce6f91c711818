/* The active list: the queues of ready calls, and how a worker picks its next one. Each worker has a
 * work-stealing deque, and a mailbox for the calls pinned to it. One shared inbox takes calls that have a
 * priority or come from other threads. */
#ifndef GEARS_ACTIVE_H
#define GEARS_ACTIVE_H

#include "scheduler/state/thread.h"

/* Queues each call in thread->local.ready. With `keeps_one`, returns one for this worker to run next instead
 * of queueing it, if there is one. */
Call *active_dispatch(Thread *thread, bool keeps_one);

/* The same, keeping none, when there is at least one. It is quickest for just one. */
void active_queue_ready(Thread *thread);

ALWAYS_INLINE void active_drain(Thread *thread) {
    if (thread->local.ready) active_queue_ready(thread);
}

ALWAYS_INLINE void active_add(Thread *thread, Call *call) {
    call_make_ready(&thread->local, call);
    active_dispatch(thread, false);
}

/* Queues one call, never on a deque, and runs nothing on this thread. */
void active_share(Call *call);

/* Takes from the worker's own queues and the inbox, by priority and then newest first. */
Call *active_take(Worker *worker);

/* The same, but oldest first, from each queue in turn, so that none is starved. */
Call *active_take_oldest(Worker *worker);

/* With an ancestor, steals only one of its descendants. */
Call *active_steal(Worker *worker, Ancestor *ancestor);

/* Whether a call with a priority above the default is ready for this worker. */
bool active_has_urgent_work(const Worker *worker);

/* Whether there is work for any worker, or in the mailbox of `worker`, which may be NULL. */
bool active_has_work(const Worker *worker);

/* The same, with every mailbox. */
bool active_has_any_work(void);

#endif
