/* What a failed task should have written is poisoned, and cancels the tasks that read it. Poison is part of a
 * data gear's value, so it follows the order of claims, and a later `out` replaces it. */
#ifndef GEARS_POISON_H
#define GEARS_POISON_H

#include "context/data/data.h"
#include "context/deps/call.h"

/* `mode` is the failed task's. A reducer's poison cancels no other reducer, since reducers run in any order
 * and none reads the value. */
void poison_add(const Range *range, gears_mode mode, Failure *failure);
void poison_remove(const Range *range);

/* These are the same for a block, whose span is the range. */
void poison_add_block(const Range *span, Pitch pitch, gears_mode mode, Failure *failure);
void poison_remove_block(const Range *span, Pitch pitch);
Failure *poison_find_block(const Range *span, Pitch pitch, gears_mode mode);

/* The first poisoned part of the range. It has no data if there is none. */
Range poison_first_part(const Range *range);

/* These return a reference to the failure whose poison cancels a task that takes the range in this mode, or a
 * ready call; or NULL. */
Failure *poison_find(const Range *range, gears_mode mode);
Failure *poison_find_in_call(const Call *call);

/* Returns an event, with one count, that poisons the range and then signals `then`. */
Event *poison_later(Local *local, const Range *range, Pitch pitch, gears_mode mode, Failure *failure,
                    Event *then);

/* Cancels whatever waits for the first value of a pending data gear. Returns false if it is not pending. */
bool poison_pending(Local *local, Data *data, Failure *failure);

/* Calls `is_given_back`, under a lock, on each data gear that this failure poisoned. Where it returns true,
 * the poison is cleared. */
void poison_clear(Failure *failure, bool (*is_given_back)(Data *data, void *argument), void *argument);

/* For a data gear that is being freed. */
void poison_forget(Data *data);

#endif
