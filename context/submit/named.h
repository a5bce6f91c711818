/* Named data gears: a queue for each key, and the calls that wait to take or peek from them. One lock guards
 * it all, and each queued data gear has a keep.
 *
 * A waiting call is parked on one key that it lacks. So a put can only satisfy the calls parked on its key.
 * It tries them oldest first, and parks each again on whatever it still lacks. */
#ifndef GEARS_NAMED_H
#define GEARS_NAMED_H

#include "context/submit/claims.h"

/* Notes the takes and peeks among the first `count` arguments, and empties their claims. */
Keys *keys_new(Local *local, Call *call, const gears_argument *arguments, unsigned count);

/* For a call that is being submitted. Once the tasks that it follows have finished, it waits for its keys.
 * When they are there, this makes their claims and meets one count. */
void keys_wait(Local *local, Call *call);

/* A call with clauses may have to follow a task: by `after`, by a join, or as its handler. Call the first
 * before that task can reach the call, and the second, which meets one count, when it has finished. */
ALWAYS_INLINE void call_follow_task(Call *call) { call_known_extra(call)->unmet_before_keys++; }
void call_task_finished(Local *local, Call *call);

/* An odd hash of the key. */
uintptr_t key_mark(const char *key);

/* A key that the waiting call lacks, and the index of its data parameter; NULL if it is not parked. */
const char *keys_lacked(const Keys *keys, unsigned *index);

/* Takes over the failure. Unless it is NULL, the call, which has clauses and is on the wait list, will not
 * run, and no longer waits for keys. */
void call_cancel(Local *local, Call *call, Failure *failure);

void named_put(Local *local, const char *key, const Resolved *resolved, bool replaces_head);

/* ---- For src/remote/ ---- */

ALWAYS_INLINE bool resolved_is_read_only(const Resolved *resolved) {
    return resolved->source && resolved->source->mode == GEARS_IN;
}

typedef struct Delivery {
    /* Signalled once the item is dropped, or the first call to get it has finished with it; or NULL. */
    Event *receipt;
    Failure *refusal; /* what its call gets in place of an answer; or NULL */
    bool is_answer;   /* one call alone uses the key; if that no longer waits, the item is dropped */
    bool is_read_only;
    bool replaces_head;
    bool brings_keep; /* the item takes over a keep, on a data gear that is already marked shared */
} Delivery;

void named_deliver(Local *local, const char *key, const Resolved *resolved, const Delivery *delivery);

/* The first is called before the call waits. It sets *handle, which is cleared when the call stops waiting
 * for keys. Until then the second makes the call end without running or taking anything. */
void keys_give_handle(Keys *keys, Keys **handle);
void keys_withdraw(Local *local, Keys **handle);

typedef struct Demand {
    bool has_head, has_waiter;
    bool is_urgent; /* the oldest waiter lacks nothing but keys */
} Demand;

Demand named_demand(const char *key);

#endif
