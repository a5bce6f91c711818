/* Continuations that outlast the goto that describes them. One with bound data gears has claims on them,
 * which it only passes on, until a goto moves them into a call. Any thread may hold a reference. */
#ifndef GEARS_CLOSURE_H
#define GEARS_CLOSURE_H

#include "context/submit/claims.h"

typedef struct Closure {
    gears_continuation continuation;
    atomic_size_t references;
    SpinLock lock; /* guards `is_used`, and the claims until that is set */
    bool is_used;
    /* Of a task that had it. If it is never used, what it would write is poisoned. */
    _Atomic(Failure *) failure;
    unsigned first_bound; /* among the data parameters */
    struct Closure *next_to_free;
    Claim claims[]; /* for every data parameter, and then the values */
} Closure;

/* Checks the new continuations among `values`, in parameters up to `end`, and changes nothing. */
Failure *closures_check(Local *local, const gears_gear *gear, const gears_site *site, const void *values,
                        unsigned first, unsigned end);

/* Replaces each continuation among `values`, all checked, by a reference to a lasting one. The claims of
 * those that were lasting already stand behind all of the running gear's; with `moves_ahead`, for a par goto,
 * those on what that gear holds move up to where the par goto is written. */
void closures_retain(Local *local, const gears_gear *gear, void *values, unsigned first, bool moves_ahead);

/* `failure` is that of the gear that had them, or NULL. */
void closures_release(Local *local, const gears_gear *gear, const void *values, Failure *failure);

/* The closure behind a continuation, or NULL if it is still only described. */
ALWAYS_INLINE Closure *closure_of(const gears_continuation *continuation) {
    return continuation->is_lasting ? (Closure *)continuation : NULL;
}

/* How many data parameters come before parameter `end`, and how many bytes of values. */
unsigned gear_data_before(const gears_gear *gear, unsigned end);
size_t gear_values_before(const gears_gear *gear, unsigned end);

/* Completes the wishes of a goto to the closure, whose open ones are resolved, and merges them. A bound
 * claim on what the running gear holds is made afresh from that hold, to keep its place in the order. One
 * that an open argument overlaps becomes one claim with it, or the call would wait for itself. */
Failure *closure_complete_accesses(Frame *frame, Closure *closure, const gears_site *site, Access *accesses);

/* Moves the bound claims that are still absent into the call, and gives how many now wait. */
uint32_t closure_move_claims(Local *local, Closure *closure, Call *call, const Access *accesses);

#endif
