/* Closures: heap copies of continuations, which outlive the goto that describes them. A closure has a `pass`
 * claim on each bound data gear, until a goto moves the claims into a call. Any thread may hold a
 * reference. */
#ifndef GEARS_CLOSURE_H
#define GEARS_CLOSURE_H

#include "context/submit/claims.h"

typedef struct Closure {
    gears_continuation continuation;
    atomic_size_t references;
    SpinLock lock; /* guards `is_used`, and the claims until that is set */
    bool is_used;
    /* Of a task that held it. If the closure is never used, what it would write is poisoned. */
    _Atomic(Failure *) failure;
    unsigned first_bound; /* among the data parameters */
    struct Closure *next_to_free;
    Claim claims[]; /* for every data parameter, and then their pitches, and the values */
} Closure;

/* Checks the new continuations among `values`, in parameters up to `end`, and changes nothing. */
Failure *closures_check(Local *local, const gears_gear *gear, const gears_site *site, const void *values,
                        unsigned first, unsigned end);

/* Replaces each continuation among `values`, all checked, by a reference to a closure. An existing closure's
 * claims come after all of the running gear's. With `moves_ahead`, for a par goto, those on data that the
 * gear holds move to the par goto's place in the order. */
void closures_retain(Local *local, const gears_gear *gear, void *values, unsigned first, bool moves_ahead);

/* `failure` is that of the gear that had them, or NULL. */
void closures_release(Local *local, const gears_gear *gear, const void *values, Failure *failure);

/* NULL if the continuation is still a temporary description. */
ALWAYS_INLINE Closure *closure_of(const gears_continuation *continuation) {
    return continuation->is_lasting ? (Closure *)continuation : NULL;
}

/* How many data parameters come before parameter `end`, and how many bytes of values. */
unsigned gear_data_before(const gears_gear *gear, unsigned end);
size_t gear_values_before(const gears_gear *gear, unsigned end);

/* Completes and merges the accesses of a goto to the closure, whose open ones are resolved. A bound claim on
 * data that the running gear holds is made again from that hold, to keep its place in the order. One that an
 * open argument overlaps is merged with it, or the call would wait for itself. */
Failure *closure_complete_accesses(Frame *frame, Closure *closure, const gears_site *site, Access *accesses);

/* Moves the bound claims that are still absent into the call, and returns how many now wait. */
uint32_t closure_move_claims(Local *local, Closure *closure, Call *call, const Access *accesses);

#endif
