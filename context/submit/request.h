/* Turning a goto or a par goto into a call on the wait list. */
#ifndef GEARS_REQUEST_H
#define GEARS_REQUEST_H

#include "context/frame/frame.h"

enum { PLACE_FIRST_WORKER = 16 };

/* A call whose claims are made, but which cannot become ready until it is submitted. */
typedef struct Draft {
    Call *call;
    uint32_t waiting; /* the counts that others will meet */
} Draft;

/* The gear that a request goes to; NULL for __exit. */
ALWAYS_INLINE const gears_gear *request_gear(const gears_request *request) {
    return request->continuation ? request->continuation->gear : request->gear;
}

/* A par goto, its finally and its on_failure, a goto, and a join goto. */
typedef enum Intent { TO_START, TO_HANDLE, TO_REPAIR, TO_GO_ON, TO_JOIN } Intent;

/* For a request with a gear. On failure nothing has changed. The caller sets `finish`. */
Failure *draft_from(Local *local, const gears_request *request, Intent intent, Draft *draft);

void draft_submit_with_keys(Local *local, Draft draft);

ALWAYS_INLINE void draft_submit(Local *local, Draft draft) {
    const CallExtra *extra = call_extra(draft.call);
    if (UNLIKELY(extra && extra->keys))
        draft_submit_with_keys(local, draft);
    else
        call_meet(local, draft.call, CALL_UNMET_BIAS - draft.waiting);
}

#endif
