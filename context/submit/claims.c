#include "context/submit/claims.h"

#include "context/deps/commute.h"

#include <stdio.h>

void (*claims_observer)(Local *local, const Call *call, const Wish *wishes, unsigned count);

static NEVER_INLINE Failure *argument_failure(Fault fault, const gears_gear *gear, unsigned index,
                                              const gears_site *site, const gears_argument *argument,
                                              const Want *want) {
    char subject[256];
    snprintf(subject, sizeof subject, "parameter '%s' of %s", gear->data_parameters[index]->name, gear->name);
    if (argument->form < GEARS_TAKE) return resolve_failure(fault, site, subject, argument, want);
    return failure_new(GEARS_MISUSE, site, "%s: the key is a null pointer", subject);
}

Failure *wishes_resolve(Local *local, const gears_gear *gear, const gears_site *site,
                        const gears_argument *arguments, unsigned first, unsigned end, Wish *wishes) {
    for (unsigned index = first; index < end; index++) {
        const gears_argument *argument = arguments++;
        const gears_parameter *parameter = gear->data_parameters[index];
        Wish *wish = &wishes[index];
        wish_start(wish, parameter);
        wish->is_absent = argument->form >= GEARS_TAKE;
        wish->want.data = NULL;
        const Fault fault = UNLIKELY(wish->is_absent) ? (argument->address ? FAULT_NONE : FAULT_NOT_DATA)
                                                      : resolve_argument(local, local->frame, argument,
                                                                         parameter->mode, &wish->want);
        if (UNLIKELY(fault)) return argument_failure(fault, gear, index, site, argument, &wish->want);
    }
    return NULL;
}

static Hold *scope_owner(const Wish *wish) {
    return wish->want.source ? hold_leader(wish->want.source) : NULL;
}

static void absorb(Wish *wishes, unsigned count, unsigned leader_index, unsigned other_index) {
    Wish *leader = &wishes[leader_index];
    const Wish *other = &wishes[other_index];
    if (leader->mode != other->mode) leader->mode = GEARS_INOUT;
    leader->is_passed &= other->is_passed;
    if (other->first < leader->first) leader->first = other->first;
    if (other->end > leader->end) leader->end = other->end;
    /* Only the root scope covers both a part that the gear holds and the kept whole. */
    if (scope_owner(leader) != scope_owner(other)) leader->want.source = NULL;
    for (unsigned index = 0; index < count; index++)
        if (wishes[index].leader == other_index) wishes[index].leader = (uint8_t)leader_index;
}

static bool must_merge(const Wish *a, const Wish *b) {
    if (a->is_absent || b->is_absent) return false;
    if (!stretches_overlap(a->first, (size_t)(a->end - a->first), b->first, (size_t)(b->end - b->first)))
        return false;
    return a->mode != GEARS_IN || b->mode != GEARS_IN;
}

static NEVER_INLINE Failure *merge_overlaps(const gears_gear *gear, const gears_site *site, Wish *wishes,
                                            unsigned count) {
    for (unsigned later = 1; later < count; later++)
        for (unsigned earlier = 0; earlier < later && wishes[later].leader == later; earlier++) {
            const Wish *a = &wishes[earlier], *b = &wishes[later];
            if (a->leader != earlier || !a->want.data || a->want.data != b->want.data || !must_merge(a, b))
                continue;
            if (mode_reduces(a->mode) || mode_reduces(b->mode))
                return failure_new(
                    GEARS_MISUSE, site, "parameters '%s' and '%s' of %s overlap, and one is a reduce",
                    gear->data_parameters[earlier]->name, gear->data_parameters[later]->name, gear->name);
            absorb(wishes, count, earlier, later);
            /* The wider claim may now meet one that was passed over. */
            later = 0;
        }
    return NULL;
}

Failure *wishes_merge(const gears_gear *gear, const gears_site *site, Wish *wishes, unsigned count) {
    bool has_repeats = false;
    for (unsigned index = 0; index < count; index++) {
        Wish *wish = &wishes[index];
        wish->leader = (uint8_t)index;
        if (!wish->want.data || wish->is_absent) continue;
        wish->first = wish->want.address;
        wish->end = wish->first + wish->want.bytes;
        for (const Wish *other = wishes; other < wish; other++)
            has_repeats |= other->want.data == wish->want.data;
    }
    return has_repeats ? merge_overlaps(gear, site, wishes, count) : NULL;
}

/* The handlers of a task that supplies a pending data gear go ahead of its waiters with it. They need no
 * order of their own there, as each waits for the one before to finish. */
static NEVER_INLINE Event *share_gate(const Call *handled, const Wish *wish) {
    for (unsigned index = 0; wish->mode != GEARS_COMMUTE && index < handled->gear->data_count; index++) {
        const Claim *claim = &handled->claims[index];
        if (claim->data == wish->want.data && claim->done && claim->done->is_gate &&
            event_try_count(claim->done))
            return claim->done;
    }
    return NULL;
}

ALWAYS_INLINE Grant take_place(Local *local, const Wish *wish) {
    Data *data = wish->want.data;
    Event *shared = UNLIKELY(local->handled) ? share_gate(local->handled, wish) : NULL;
    if (shared) return (Grant){.done = shared};
    const size_t bytes = (size_t)(wish->end - wish->first);
    if (UNLIKELY(wish->mode == GEARS_OUT && data_flags(data) & DATA_PENDING) && bytes == data->bytes) {
        Event *gate = root_take_gate(data);
        if (gate && !wish->want.source) root_note_handed_on(data);
        if (gate) return (Grant){.done = gate};
    }
    const Range range = range_of(data, wish->first, bytes);
    Hold *owner = scope_owner(wish);
    if (!owner) return root_claim(local, &range, wish->mode);
    return hold_claim(local, owner, &range, wish->mode);
}

ALWAYS_INLINE uint32_t claims_make_locked(Local *local, Call *call, Claim *claims, const Wish *wishes,
                                          unsigned count) {
    uint32_t waiting = 0;
    for (unsigned index = 0; index < count; index++) {
        const Wish *wish = &wishes[index];
        if (UNLIKELY(wish->is_absent) && !wish->rides_on) continue;
        Claim *claim = &claims[index];
        claim->data = wish->want.data;
        claim->address = wish->want.address;
        claim->bytes = wish->want.bytes;
        claim->done = NULL;
        claim->state = CLAIM_MET;
        if (UNLIKELY(!claim->data)) continue;
        if (UNLIKELY(wish->leader != index || wish->rides_on)) {
            claim->merged_in = wish->rides_on ? wish->rides_on - 1U : wish->leader;
            if (call) call->flags |= CALL_HAS_MERGED;
            continue;
        }
        const Grant grant = take_place(local, wish);
        claim->done = UNLIKELY(wish->mode == GEARS_COMMUTE) ? commute_claim(local, grant.done) : grant.done;
        if (LIKELY(call && !wish->is_passed)) {
            if (UNLIKELY(wish->mode == GEARS_COMMUTE)) call->flags |= CALL_NEEDS_TURNS;
            waiting += claim_wait_on(local, call, claim, grant.wait_for, grant.is_watched);
        } else {
            claim->not_yet = grant.is_watched ? grant.wait_for : event_watch(grant.wait_for);
            claim->state = CLAIM_PASSED;
        }
    }
    return waiting;
}

uint32_t claims_make_unobserved(Local *local, Call *call, Claim *claims, const Wish *wishes, unsigned count) {
    RootGuard guard;
    root_guard_start(&guard);
    for (const Wish *wish = wishes; wish < wishes + count; wish++) {
        if (!wish->want.data) continue;
        if (!wish->want.source)
            root_guard_add(local, &guard, wish->want.data);
        else if (wish->want.source->is_lent)
            frame_record_loans(local, local->frame, wish->want.data);
    }
    const bool needs_root = guard.count;
    if (needs_root) root_lock(local, &guard);
    const uint32_t waiting = claims_make_locked(local, call, claims, wishes, count);
    if (needs_root) root_unlock(local, &guard);
    return waiting;
}

uint32_t claims_make(Local *local, Call *call, Claim *claims, const Wish *wishes, unsigned count) {
    if (UNLIKELY(claims_observer)) claims_observer(local, call, wishes, count);
    return claims_make_unobserved(local, call, claims, wishes, count);
}

bool claim_begin_waiting(Local *local, Call *call, Claim *claim) {
    return claim_wait_on(local, call, claim, claim->not_yet, true);
}

void claim_abandon(Local *local, Claim *claim) {
    if (!claim->done) return;
    event_order(local, claim->not_yet, claim->done);
    event_unwatch(local, claim->not_yet);
    event_signal(local, claim->done);
    claim->done = NULL;
}
