#include "context/submit/closure.h"

#include "base/memory.h"
#include "context/data/poison.h"
#include "context/deps/commute.h"
#include "context/frame/stores.h"

#include <string.h>

enum { DEEPEST_MOVE = 8 };

unsigned gear_data_before(const gears_gear *gear, unsigned end) {
    unsigned count = 0;
    for (unsigned index = 0; index < end; index++) count += gear->parameters[index].mode >= GEARS_IN;
    return count;
}

size_t gear_values_before(const gears_gear *gear, unsigned end) {
    while (end--) {
        const gears_parameter *parameter = &gear->parameters[end];
        if (parameter->mode == GEARS_VALUE) return parameter->offset + parameter->type.size;
        if (parameter->mode == GEARS_CONTINUATION) return parameter->offset + sizeof(void *);
    }
    return 0;
}

/* NULL for __exit, and for a parameter of another kind. */
static const gears_continuation *continuation_at(const gears_gear *gear, const void *values, unsigned index) {
    const gears_continuation *continuation = NULL;
    if (gear->parameters[index].mode == GEARS_CONTINUATION)
        memcpy(&continuation, (const char *)values + gear->parameters[index].offset, sizeof(void *));
    return continuation;
}

static Failure *resolve_bound(Local *local, const gears_continuation *described, const gears_site *site,
                              Access *accesses) {
    const gears_gear *gear = described->gear;
    const unsigned first_bound = gear_data_before(gear, described->open_count);
    for (unsigned index = 0; index < first_bound; index++) accesses[index] = (Access){.is_absent = true};
    Failure *failure =
        accesses_resolve(local, gear, site, described->arguments, first_bound, gear->data_count, accesses);
    for (unsigned index = first_bound; !failure && index < gear->data_count; index++)
        if (accesses[index].is_absent)
            failure =
                failure_new(GEARS_MISUSE, site, "parameter '%s' of %s: a take or a peek cannot be bound",
                            gear->data_parameters[index]->name, gear->name);
    return failure ? failure : accesses_merge(gear, site, accesses, gear->data_count);
}

static Failure *check(Local *local, const gears_continuation *described, const gears_site *site) {
    const gears_gear *gear = described->gear;
    if (gear == &gears_no_gear) return failure_new(GEARS_MISUSE, site, "the continuation holds no code gear");
    Access accesses[gear->data_count + 1];
    Failure *failure = resolve_bound(local, described, site, accesses);
    if (failure) return failure;
    return closures_check(local, gear, site, described->values, described->open_count, gear->parameter_count);
}

Failure *closures_check(Local *local, const gears_gear *gear, const gears_site *site, const void *values,
                        unsigned first, unsigned end) {
    Failure *failure = NULL;
    for (unsigned index = first; !failure && index < end; index++) {
        const gears_continuation *continuation = continuation_at(gear, values, index);
        if (continuation && !continuation->is_lasting) failure = check(local, continuation, site);
    }
    return failure;
}

static Pitch *pitches_of(const Closure *closure) {
    return (Pitch *)(closure->claims + closure->continuation.gear->data_count);
}

static Block bound_block(const Closure *closure, unsigned index) {
    const Claim *claim = &closure->claims[index];
    return (Block){(uintptr_t)claim->address, claim->bytes, pitches_of(closure)[index]};
}

static void claim_bound(Local *local, const gears_continuation *described, Closure *closure) {
    const unsigned count = described->gear->data_count;
    Access accesses[count];
    failure_release(resolve_bound(local, described, NULL, accesses));
    for (unsigned index = 0; index < count; index++)
        pitches_of(closure)[index] = accesses[index].resolved.pitch;
    claims_make(local, NULL, closure->claims, accesses, count);
    claims_note_handed_on(local, accesses, count);
}

static void move_ahead(Local *local, Closure *closure, int depth);

static Closure *closure_new(Local *local, const gears_continuation *described, bool moves_ahead) {
    const gears_gear *gear = described->gear;
    const size_t data_bytes = gear->data_count * (sizeof(Claim) + sizeof(Pitch));
    Closure *closure = memory_new(sizeof *closure + data_bytes + gear->values_size);
    void *values = (char *)closure->claims + data_bytes;
    closure->continuation = (gears_continuation){gear, described->open_count, 1, NULL, values, NULL};
    atomic_init(&closure->references, 1);
    closure->first_bound = gear_data_before(gear, described->open_count);
    if (closure->first_bound < gear->data_count) claim_bound(local, described, closure);
    const size_t open_bytes = gear_values_before(gear, described->open_count);
    if (described->values && open_bytes < gear->values_size)
        memcpy((char *)values + open_bytes, (const char *)described->values + open_bytes,
               gear->values_size - open_bytes);
    if (UNLIKELY(described->leases)) stores_link_values(local, described->leases, values);
    closures_retain(local, gear, values, described->open_count, moves_ahead);
    return closure;
}

void closures_retain(Local *local, const gears_gear *gear, void *values, unsigned first, bool moves_ahead) {
    for (unsigned index = first; index < gear->parameter_count; index++) {
        const gears_continuation *continuation = continuation_at(gear, values, index);
        if (!continuation) continue;
        Closure *closure = closure_of(continuation);
        if (closure && moves_ahead) move_ahead(local, closure, 0);
        if (closure)
            atomic_fetch_add_explicit(&closure->references, 1, memory_order_relaxed);
        else
            closure = closure_new(local, continuation, moves_ahead);
        memcpy((char *)values + gear->parameters[index].offset, &closure, sizeof(void *));
    }
}

static void release_onto(Closure **to_free, const gears_gear *gear, const void *values, Failure *failure) {
    for (unsigned index = 0; index < gear->parameter_count; index++) {
        Closure *closure = (Closure *)continuation_at(gear, values, index);
        if (!closure) continue;
        Failure *none = NULL;
        if (failure && atomic_compare_exchange_strong(&closure->failure, &none, failure))
            failure_retain(failure);
        if (atomic_fetch_sub_explicit(&closure->references, 1, memory_order_acq_rel) != 1) continue;
        closure->next_to_free = *to_free;
        *to_free = closure;
    }
}

static void poison_bound(Local *local, Closure *closure, Failure *failure) {
    const gears_gear *gear = closure->continuation.gear;
    for (unsigned index = closure->first_bound; index < gear->data_count; index++) {
        const Claim *claim = &closure->claims[index];
        if (!claim->data || !mode_writes(gear->data_parameters[index]->mode)) continue;
        Claim *leader = &closure->claims[claim_leader(closure->claims, index)];
        const Range range = range_of(claim->data, claim->address, claim->bytes);
        leader->done = poison_later(local, &range, pitches_of(closure)[index],
                                    gear->data_parameters[index]->mode, failure, leader->done);
    }
}

void closures_release(Local *local, const gears_gear *gear, const void *values, Failure *failure) {
    Closure *to_free = NULL;
    release_onto(&to_free, gear, values, failure);
    while (to_free) {
        Closure *closure = to_free;
        to_free = closure->next_to_free;
        const gears_gear *target = closure->continuation.gear;
        Failure *cause = closure->is_used ? NULL : closure->failure;
        if (cause) poison_bound(local, closure, cause);
        for (unsigned index = closure->first_bound; index < target->data_count; index++)
            claim_abandon(local, &closure->claims[index]);
        release_onto(&to_free, target, closure->continuation.values, cause);
        links_end(local, closure->continuation.values, target->values_size);
        failure_release(closure->failure);
        memory_free(closure);
    }
}

/* Turns a bound claim, and those merged with it, into ordinary arguments, if the running gear can hand
 * them all on from `source`. */
static bool claim_from_hold(const Closure *closure, unsigned leader, Hold *source, Access *accesses) {
    const gears_gear *gear = closure->continuation.gear;
    for (unsigned index = closure->first_bound; source && index < gear->data_count; index++) {
        const Block held = hold_block(source), bound = bound_block(closure, index);
        if (claim_leader(closure->claims, index) == leader &&
            (!mode_allows(source->mode, accesses[index].mode) || !block_covers(&held, &bound)))
            return false;
    }
    for (unsigned index = closure->first_bound; index < gear->data_count; index++) {
        const Claim *claim = &closure->claims[index];
        if (claim_leader(closure->claims, index) != leader) continue;
        accesses[index].resolved =
            (Resolved){claim->data, claim->address, claim->bytes, source, pitches_of(closure)[index]};
        accesses[index].is_absent = false;
    }
    return true;
}

static Failure *reconcile(const Closure *closure, const gears_site *site, unsigned open, unsigned bound,
                          Access *accesses) {
    const gears_gear *gear = closure->continuation.gear;
    const Claim *claim = &closure->claims[bound];
    Access *access = &accesses[open];
    const Resolved *resolved = &access->resolved;
    if (access->is_absent || !accesses[bound].is_absent || !claim->data || resolved->data != claim->data)
        return NULL;
    const Block given = resolved_block(resolved), claimed = bound_block(closure, bound);
    if (!parts_overlap(given, claimed)) return NULL;
    const unsigned leader = claim_leader(closure->claims, bound);
    if (claim_from_hold(closure, leader, resolved->source, accesses)) return NULL;
    if (!mode_allows(accesses[bound].mode, access->mode) || !block_covers(&claimed, &given))
        return failure_new(GEARS_MISUSE, site, "parameter '%s' of %s partly overlaps '%s', which was bound",
                           gear->data_parameters[open]->name, gear->name, gear->data_parameters[bound]->name);
    access->is_absent = true;
    access->covered_by = (uint8_t)(1 + leader);
    return NULL;
}

/* Starts the accesses of the bound parameters: absent, unless a hold of the frame can supply them. */
static void start_bound_accesses(Frame *frame, const Closure *closure, Access *accesses) {
    const gears_gear *gear = closure->continuation.gear;
    for (unsigned bound = closure->first_bound; bound < gear->data_count; bound++) {
        accesses[bound] = access_for(gear->data_parameters[bound]);
        accesses[bound].is_absent = true;
        accesses[bound].resolved.pitch = pitches_of(closure)[bound];
    }
    for (unsigned bound = closure->first_bound; bound < gear->data_count; bound++)
        for (uint32_t index = 0; closure->claims[bound].done && index < frame->hold_count; index++) {
            Hold *hold = &frame->holds[index];
            if (hold->data == closure->claims[bound].data && claim_from_hold(closure, bound, hold, accesses))
                break;
        }
}

/* Leaves the claims that it replaced in `old`. */
static void move_claims_ahead(Local *local, Closure *closure, Claim *old) {
    const gears_gear *gear = closure->continuation.gear;
    const unsigned count = gear->data_count;
    Access accesses[count];
    for (unsigned index = 0; index < closure->first_bound; index++)
        accesses[index] = (Access){.is_absent = true};
    start_bound_accesses(local->frame, closure, accesses);
    failure_release(accesses_merge(gear, NULL, accesses, count));
    memcpy(old, closure->claims, count * sizeof(Claim));
    claims_make(local, NULL, closure->claims, accesses, count);
    claims_note_handed_on(local, accesses, count);
    for (unsigned index = closure->first_bound; index < count; index++)
        if (accesses[index].is_absent) old[index].done = NULL;
}

/* The depth is limited, or a long chain of continuations would cost its length at every par goto. */
static void move_ahead(Local *local, Closure *closure, int depth) {
    const gears_gear *gear = closure->continuation.gear;
    if (closure->first_bound < gear->data_count) {
        Claim old[gear->data_count];
        spin_lock(&closure->lock);
        const bool moves = !closure->is_used;
        if (moves) move_claims_ahead(local, closure, old);
        spin_unlock(&closure->lock);
        for (unsigned index = closure->first_bound; moves && index < gear->data_count; index++)
            claim_abandon(local, &old[index]);
    }
    for (unsigned index = closure->continuation.open_count;
         depth < DEEPEST_MOVE && index < gear->parameter_count; index++) {
        Closure *inner = (Closure *)continuation_at(gear, closure->continuation.values, index);
        if (inner) move_ahead(local, inner, depth + 1);
    }
}

Failure *closure_complete_accesses(Frame *frame, Closure *closure, const gears_site *site, Access *accesses) {
    const gears_gear *gear = closure->continuation.gear;
    spin_lock(&closure->lock);
    const bool was_used = closure->is_used;
    closure->is_used = true;
    spin_unlock(&closure->lock);
    if (was_used && closure->first_bound < gear->data_count)
        return failure_new(GEARS_MISUSE, site,
                           "the continuation to %s has data gears bound, and was used before", gear->name);
    start_bound_accesses(frame, closure, accesses);
    Failure *failure = NULL;
    for (unsigned bound = closure->first_bound; bound < gear->data_count; bound++)
        for (unsigned open = 0; !failure && open < closure->first_bound; open++)
            failure = reconcile(closure, site, open, bound, accesses);
    return failure ? failure : accesses_merge(gear, site, accesses, gear->data_count);
}

static bool is_needed(const Call *call, unsigned leader) {
    for (unsigned index = 0; index < call->gear->data_count; index++)
        if (claim_leader(call->claims, index) == leader && !call->gear->data_parameters[index]->is_passed)
            return true;
    return false;
}

uint32_t closure_move_claims(Local *local, Closure *closure, Call *call, const Access *accesses) {
    const unsigned count = call->gear->data_count;
    for (unsigned index = 0; index < count; index++) {
        const Access *access = &accesses[index];
        Claim *claim = &call->claims[index];
        if (index >= closure->first_bound && access->is_absent) {
            *claim = closure->claims[index];
            closure->claims[index].done = NULL;
        }
        if (claim->data && !claim->done) call->flags |= CALL_HAS_MERGED;
    }
    uint32_t waiting = 0;
    for (unsigned index = closure->first_bound; index < count; index++) {
        Claim *claim = &call->claims[index];
        if (!accesses[index].is_absent || !claim->done || !is_needed(call, index)) continue;
        if (commute_needs_turn(claim)) call->flags |= CALL_NEEDS_TURNS;
        waiting += claim_begin_waiting(local, call, claim);
    }
    return waiting;
}
