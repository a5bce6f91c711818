/* The active list: where ready calls go, and how a worker picks its next one. */
#ifndef GEARS_ACTIVE_H
#define GEARS_ACTIVE_H

#include "scheduler/state/thread.h"

/* Sends each call in thread->local.ready on its way. With `keeps_one`, gives back one that this worker
 * should run next, if there is one. */
Call *active_dispatch(Thread *thread, bool keeps_one);

ALWAYS_INLINE void active_drain(Thread *thread) {
    if (thread->local.ready) active_dispatch(thread, false);
}

ALWAYS_INLINE void active_add(Thread *thread, Call *call) {
    call_make_ready(&thread->local, call);
    active_dispatch(thread, false);
}

/* Sends one call on its way through the synchronized queues, and runs nothing here. */
void active_share(Call *call);

/* The worker's own work and the shared queue's, by priority and then newest first. */
Call *active_take(Worker *worker);

/* The same, but oldest first, from each queue in turn, so that none is starved. */
Call *active_take_oldest(Worker *worker);

/* With an ancestor, only one of its descendants. */
Call *active_steal(Worker *worker, Ancestor *ancestor);

/* Whether a call with a priority above the default is ready for this worker. */
bool active_has_urgent_work(const Worker *worker);

/* Whether there is work for any worker, or in the mailbox of `worker`, which may be NULL. */
bool active_has_work(const Worker *worker);

/* The same, with every mailbox. */
bool active_has_any_work(void);

#endif
