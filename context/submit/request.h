/* Turns a goto or a par goto into a call on the wait list. */
#ifndef GEARS_REQUEST_H
#define GEARS_REQUEST_H

#include "context/frame/frame.h"

enum { PLACE_FIRST_WORKER = 16 };

/* A call whose claims are made, but which cannot become ready until it is submitted. */
typedef struct PendingCall {
    Call *call;
    uint32_t waiting; /* the dependences that other threads will meet */
} PendingCall;

/* The gear that a request goes to; NULL for __exit. */
ALWAYS_INLINE const gears_gear *request_gear(const gears_request *request) {
    return request->continuation ? request->continuation->gear : request->gear;
}

/* A par goto, its finally and its on_failure, a goto, and a join goto. */
typedef enum Intent { TO_START, TO_HANDLE, TO_REPAIR, TO_GO_ON, TO_JOIN } Intent;

/* For a request with a gear. On failure nothing has changed. The caller sets `finish`. */
Failure *pending_call_make(Local *local, const gears_request *request, Intent intent,
                           PendingCall *pending_call);

void pending_call_submit_with_keys(Local *local, PendingCall pending_call);

ALWAYS_INLINE void pending_call_submit(Local *local, PendingCall pending_call) {
    const CallExtra *extra = call_extra(pending_call.call);
    if (UNLIKELY(extra && extra->keys))
        pending_call_submit_with_keys(local, pending_call);
    else
        call_meet(local, pending_call.call, CALL_UNMET_BIAS - pending_call.waiting);
}

#endif
