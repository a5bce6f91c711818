#include "context/submit/claims.h"

#include "base/memory.h"
#include "context/deps/commute.h"
#include "context/frame/handed_on.h"
#include "context/frame/interior.h"

#include <stdio.h>
#include <stdlib.h>

static NEVER_INLINE Failure *argument_failure(Fault fault, const gears_gear *gear, unsigned index,
                                              const gears_site *site, const gears_argument *argument,
                                              const Resolved *resolved) {
    char subject[256];
    snprintf(subject, sizeof subject, "parameter '%s' of %s", gear->data_parameters[index]->name, gear->name);
    if (argument->form < GEARS_TAKE) return resolve_failure(fault, site, subject, argument, resolved);
    return failure_new(GEARS_MISUSE, site, "%s: the key is a null pointer", subject);
}

Failure *accesses_resolve(Local *local, const gears_gear *gear, const gears_site *site,
                          const gears_argument *arguments, unsigned first, unsigned end, Access *accesses) {
    for (unsigned index = first; index < end; index++) {
        const gears_argument *argument = arguments++;
        const gears_parameter *parameter = gear->data_parameters[index];
        Access *access = &accesses[index];
        access_start(access, parameter);
        access->is_absent = argument->form >= GEARS_TAKE;
        access->resolved.data = NULL;
        access->resolved.pitch = NO_PITCH;
        Fault fault = UNLIKELY(access->is_absent) ? (argument->address ? FAULT_NONE : FAULT_NOT_DATA)
                                                  : resolve_argument(local, local->frame, argument,
                                                                     parameter->mode, &access->resolved);
        if (UNLIKELY(fault))
            fault = interior_resolve(local, argument, parameter->mode, site, fault, &access->resolved);
        if (UNLIKELY(fault)) return argument_failure(fault, gear, index, site, argument, &access->resolved);
    }
    return NULL;
}

static Hold *scope_owner(const Access *access) {
    return access->resolved.source ? hold_leader(access->resolved.source) : NULL;
}

static void absorb(Access *accesses, unsigned count, unsigned leader_index, unsigned other_index) {
    Access *leader = &accesses[leader_index];
    const Access *other = &accesses[other_index];
    if (leader->mode != other->mode) leader->mode = GEARS_INOUT;
    leader->is_passed &= other->is_passed;
    const Block one = access_block(leader), two = access_block(other), both = blocks_hull(&one, &two);
    leader->first = (char *)both.first;
    leader->end = leader->first + both.bytes;
    leader->pitch = both.pitch;
    /* Only the root scope covers both a part that the gear holds and the kept whole. */
    if (scope_owner(leader) != scope_owner(other)) leader->resolved.source = NULL;
    for (unsigned index = 0; index < count; index++)
        if (accesses[index].leader == other_index) accesses[index].leader = leader_index;
}

static bool must_merge(const Access *a, const Access *b) {
    if (a->is_absent || b->is_absent) return false;
    return (a->mode != GEARS_IN || b->mode != GEARS_IN) && parts_overlap(access_block(a), access_block(b));
}

static NEVER_INLINE Failure *merge_overlaps(const gears_gear *gear, const gears_site *site, Access *accesses,
                                            unsigned count) {
    for (unsigned later = 1; later < count; later++)
        for (unsigned earlier = 0; earlier < later && accesses[later].leader == later; earlier++) {
            const Access *a = &accesses[earlier], *b = &accesses[later];
            if (a->leader != earlier || !a->resolved.data || a->resolved.data != b->resolved.data ||
                !must_merge(a, b))
                continue;
            if (mode_reduces(a->mode) || mode_reduces(b->mode))
                return failure_new(
                    GEARS_MISUSE, site, "parameters '%s' and '%s' of %s overlap, and one is a reduce",
                    gear->data_parameters[earlier]->name, gear->data_parameters[later]->name, gear->name);
            absorb(accesses, count, earlier, later);
            /* The wider claim may now overlap one that was skipped. */
            later = 0;
        }
    return NULL;
}

static int by_first_byte(const void *a, const void *b) {
    const uintptr_t one = (uintptr_t)((const Access *)a)->first,
                    other = (uintptr_t)((const Access *)b)->first;
    return (one > other) - (one < other);
}

/* For a plan's long list, in which comparing every pair is slow. */
static NEVER_INLINE bool any_span_conflicts(const Access *accesses, unsigned count) {
    Access *sorted = memory_new(count * sizeof *sorted), *end = sorted;
    for (const Access *access = accesses; access < accesses + count; access++)
        if (access->resolved.data) *end++ = *access;
    qsort(sorted, (size_t)(end - sorted), sizeof *sorted, by_first_byte);
    uintptr_t used_until = 0, written_until = 0;
    bool conflicts = false;
    for (const Access *access = sorted; access < end && !conflicts; access++) {
        const uintptr_t first = (uintptr_t)access->first, until = larger((uintptr_t)access->end, first + 1);
        conflicts = first < (access->mode == GEARS_IN ? written_until : used_until);
        used_until = larger(used_until, until);
        if (access->mode != GEARS_IN) written_until = until;
    }
    memory_free(sorted);
    return conflicts;
}

Failure *accesses_merge(const gears_gear *gear, const gears_site *site, Access *accesses, unsigned count) {
    const bool is_long = count > GEARS_MOST_DATA_PARAMETERS;
    bool has_repeats = false;
    for (unsigned index = 0; index < count; index++) {
        Access *access = &accesses[index];
        access->leader = index;
        if (!access->resolved.data || access->is_absent) continue;
        access->first = access->resolved.address;
        access->end = access->first + access->resolved.bytes;
        access->pitch = access->resolved.pitch;
        for (const Access *other = accesses; other < access && !is_long; other++)
            has_repeats |= other->resolved.data == access->resolved.data;
    }
    if (UNLIKELY(is_long)) has_repeats = any_span_conflicts(accesses, count);
    return has_repeats ? merge_overlaps(gear, site, accesses, count) : NULL;
}

/* The handlers of a task that supplies a pending data gear share its gate, so they run before the tasks that
 * wait for the value. They need no order among themselves here, as each waits for the one before. */
static NEVER_INLINE Event *share_gate(const Call *handled, const Access *access) {
    for (unsigned index = 0; access->mode != GEARS_COMMUTE && index < handled->gear->data_count; index++) {
        const Claim *claim = &handled->claims[index];
        if (claim->data == access->resolved.data && claim->done && claim->done->is_gate &&
            event_try_count(claim->done))
            return claim->done;
    }
    return NULL;
}

ALWAYS_INLINE Grant take_place(Local *local, const Access *access) {
    Data *data = access->resolved.data;
    Event *shared = UNLIKELY(local->handled) ? share_gate(local->handled, access) : NULL;
    if (shared) return (Grant){.done = shared};
    const size_t bytes = (size_t)(access->end - access->first);
    if (UNLIKELY(access->mode == GEARS_OUT && data_flags(data) & DATA_PENDING) && bytes == data->bytes) {
        Event *gate = root_take_gate(data);
        if (gate && !access->resolved.source) root_note_handed_on(data);
        if (gate) return (Grant){.done = gate};
    }
    const Range range = range_of(data, access->first, bytes);
    Hold *owner = scope_owner(access);
    if (!owner) return root_claim_block(local, &range, access->pitch, access->mode);
    return hold_claim_block(local, owner, &range, access->pitch, access->mode);
}

ALWAYS_INLINE uint32_t claims_make_locked(Local *local, Call *call, Claim *claims, const Access *accesses,
                                          unsigned count) {
    uint32_t waiting = 0;
    for (unsigned index = 0; index < count; index++) {
        const Access *access = &accesses[index];
        if (UNLIKELY(access->is_absent) && !access->covered_by) continue;
        Claim *claim = &claims[index];
        claim->data = access->resolved.data;
        claim->address = access->resolved.address;
        claim->bytes = access->resolved.bytes;
        claim->done = NULL;
        claim->state = CLAIM_MET;
        if (UNLIKELY(!claim->data)) continue;
        if (UNLIKELY(access->leader != index || access->covered_by)) {
            claim->merged_in = access->covered_by ? access->covered_by - 1U : access->leader;
            if (call) call->flags |= CALL_HAS_MERGED;
            continue;
        }
        const Grant grant = take_place(local, access);
        claim->done = UNLIKELY(access->mode == GEARS_COMMUTE) ? commute_claim(local, grant.done) : grant.done;
        if (LIKELY(call && !access->is_passed)) {
            if (UNLIKELY(access->mode == GEARS_COMMUTE)) call->flags |= CALL_NEEDS_TURNS;
            waiting += claim_wait_on(local, call, claim, grant.wait_for, grant.is_watched);
        } else {
            claim->not_yet = grant.is_watched ? grant.wait_for : event_watch(grant.wait_for);
            claim->state = CLAIM_PASSED;
        }
    }
    return waiting;
}

uint32_t claims_make_unobserved(Local *local, Call *call, Claim *claims, const Access *accesses,
                                unsigned count) {
    RootGuard guard;
    root_guard_start(&guard);
    if (UNLIKELY(count > GEARS_MOST_DATA_PARAMETERS))
        guard.members = (Data **)memory_new(count * sizeof(Data *));
    for (const Access *access = accesses; access < accesses + count; access++) {
        if (!access->resolved.data) continue;
        if (!access->resolved.source)
            root_guard_add(local, &guard, access->resolved.data);
        else if (access->resolved.source->is_borrowed)
            frame_claim_borrowed(local, local->frame, access->resolved.data);
    }
    const bool needs_root = guard.count;
    if (needs_root) root_lock(local, &guard);
    const uint32_t waiting = claims_make_locked(local, call, claims, accesses, count);
    if (needs_root) root_unlock(local, &guard);
    if (UNLIKELY(guard.members != guard.few)) memory_free((void *)guard.members);
    return waiting;
}

void claims_note_handed_on(Local *local, const Access *accesses, unsigned count) {
    Frame *frame = local->frame;
    for (const Access *access = accesses; access < accesses + count; access++) {
        Data *data = access->resolved.data;
        if (!data || access->is_absent) continue;
        if (access->resolved.source)
            handed_on_note(local, frame);
        else
            handed_on_note_root(local, frame, data, access->mode, frame_has_made(local, frame, data));
    }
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
