/* What a suspended gear or thread waits for: all its children, or for a touch one Task below them. */
#ifndef GEARS_WAIT_STATE_H
#define GEARS_WAIT_STATE_H

#include "debug/stall/wait_report.h"
#include "scheduler/state/profile.h"

typedef struct Wait {
    Frame *frame; /* it has `children` */
    Task *task;   /* open */
    const int64_t *started;
    const Touch *touch; /* NULL in gears_wait */
} Wait;

ALWAYS_INLINE bool wait_is_unfinished(const Wait *wait) {
    return task_unfinished(wait->task, *wait->started);
}

/* A gear goes on after a touch, and may then supply what a descendant waits for. So one that may wait for
 * that must not run on top of it. */
ALWAYS_INLINE bool wait_may_nest(const Wait *wait, const Call *call) {
    return LIKELY(!wait->touch) ||
           !(claims_may_await_later_tasks() || call->gear->traits & GEARS_GEAR_TAKES) ||
           !(gear_may_await_its_starter(call->gear) ||
             profile_traits(profile_of(call->gear)) & PROFILE_MAY_WAIT);
}

#endif
