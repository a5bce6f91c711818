/* Named data gears: a queue for each key, and the calls that wait for them. All is under one
 * lock, and each queued data gear has a keep.
 *
 * A waiting call is parked on one key that it lacks. So a put can only satisfy those parked on its key, and
 * it tries them oldest first, parking each again on whatever it still lacks. */
#ifndef GEARS_NAMED_H
#define GEARS_NAMED_H

#include "context/submit/claims.h"

/* Notes the takes and peeks among the first `count` arguments, and empties their claims. */
Keys *keys_new(Local *local, Call *call, const gears_argument *arguments, unsigned count);

/* For a call that is being submitted. Once the tasks that it follows have finished, it waits for its keys.
 * When they are there, this makes their claims and meets one count. */
void keys_wait(Local *local, Call *call);

/* A call with clauses may have to follow a task: by `after`, by a join, or as its handler. The first is
 * called before that task can know of the call. The second also meets one count. */
ALWAYS_INLINE void call_follow_task(Call *call) { call_known_extra(call)->unmet_before_keys++; }
void call_task_finished(Local *local, Call *call);

/* An odd number that stands for the key. */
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
    /* Signalled once the item is dropped, or the first call to get it has done with it; or NULL. */
    Event *receipt;
    Failure *refusal; /* what its call gets in place of an answer; or NULL */
    bool is_answer;   /* one call alone uses the key; if that no longer waits, the item is dropped */
    bool is_read_only;
    bool replaces_head;
    bool brings_keep; /* on a data gear whose root scope is shared */
} Delivery;

void named_deliver(Local *local, const char *key, const Resolved *resolved, const Delivery *delivery);

/* Before the call waits: lets one who cannot know whether it has ended withdraw it later. If it still waits
 * for keys then, it ends without running and takes nothing. */
void keys_give_handle(Keys *keys, Keys **handle);
void keys_withdraw(Local *local, Keys **handle);

typedef struct Demand {
    bool has_head, has_waiter;
    bool is_urgent; /* the oldest waiter lacks nothing but keys */
} Demand;

Demand named_demand(const char *key);

#endif
