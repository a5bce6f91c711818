/* Makes the claims of one call: resolves its arguments, merges those that overlap, and takes a place in each
 * scope. All errors are found first, so a refused call has changed nothing. */
#ifndef GEARS_CLAIMS_H
#define GEARS_CLAIMS_H

#include "context/frame/resolve.h"

/* One data parameter of a call that is being built. Overlapping ones are merged into one, their leader. */
typedef struct Access {
    Resolved resolved;
    gears_mode mode;    /* for a leader, one that covers all of its group */
    bool is_passed;     /* for a leader, whether all of its group are */
    bool is_absent;     /* a key or a continuation will fill this claim */
    uint8_t covered_by; /* if not 0, 1 + the index of an existing claim that covers this absent one */
    unsigned leader;
    char *first, *end; /* for a leader, the span of its group */
    Pitch pitch;       /* with the span, the block that covers the group */
} Access;

ALWAYS_INLINE Block access_block(const Access *access) {
    return (Block){(uintptr_t)access->first, (size_t)(access->end - access->first), access->pitch};
}

ALWAYS_INLINE void access_start(Access *access, const gears_parameter *parameter) {
    /* A gear that only passes a commute claim on never takes a turn, so it keeps to program order. */
    const bool keeps_order = parameter->is_passed && parameter->mode == GEARS_COMMUTE;
    access->mode = keeps_order ? GEARS_INOUT : parameter->mode;
    access->is_passed = parameter->is_passed;
    access->is_absent = false;
    access->covered_by = 0;
}

ALWAYS_INLINE Access access_for(const gears_parameter *parameter) {
    Access access = {0};
    access_start(&access, parameter);
    return access;
}

/* Fills accesses[first] up to accesses[end], from arguments[0] on. A take or a peek is left absent. */
Failure *accesses_resolve(Local *local, const gears_gear *gear, const gears_site *site,
                          const gears_argument *arguments, unsigned first, unsigned end, Access *accesses);

/* Sets each access's leader. */
Failure *accesses_merge(const gears_gear *gear, const gears_site *site, Access *accesses, unsigned count);

/* As call_new, with the pitches of any blocks among the accesses. */
ALWAYS_INLINE Call *call_new_for(Local *local, const gears_gear *gear, const gears_site *site, bool has_extra,
                                 const Access *accesses) {
    size_t has_blocks = 0;
    for (unsigned index = 0; index < gear->data_count; index++)
        has_blocks |= accesses[index].resolved.pitch.row;
    if (LIKELY(!has_blocks)) return call_new(local, gear, site, has_extra);
    Call *call = call_new_with_blocks(local, gear, site, has_extra);
    for (unsigned index = 0; index < gear->data_count; index++)
        call_pitches(call)[index] = accesses[index].resolved.pitch;
    return call;
}

/* Fills the claims that are not absent, and returns how many wait. With no call, all are `pass` claims. The
 * first is for claims that the running gear does not make. */
uint32_t claims_make_unobserved(Local *local, Call *call, Claim *claims, const Access *accesses,
                                unsigned count);
ALWAYS_INLINE uint32_t claims_make(Local *local, Call *call, Claim *claims, const Access *accesses,
                                   unsigned count) {
    OBSERVE(claims, (local, call, accesses, count));
    return claims_make_unobserved(local, call, claims, accesses, count);
}

/* After claims that the running gear or thread will outlast, so that its touches wait for them. */
void claims_note_handed_on(Local *local, const Access *accesses, unsigned count);

/* Returns whether the claim waits. If the caller drops the event's last watch, one CAS both adds the edge and
 * ends the watch. */
ALWAYS_INLINE bool claim_wait_on(Local *local, Call *call, Claim *claim, Event *event, bool is_watched) {
    const bool is_last_watcher = event && is_watched && event_has_one_watcher(event);
    claim->edge.call = call;
    const bool waits = event && event_add_edge(event, &claim->edge, is_last_watcher ? EVENT_UNWATCHED : 0);
    if (!waits) claim->state = CLAIM_MET;
    if (is_watched && !(waits && is_last_watcher)) event_unwatch(local, event);
    return waits;
}

/* Turns a `pass` claim into one that waits. Returns whether it has to. */
bool claim_begin_waiting(Local *local, Call *call, Claim *claim);

/* Releases a `pass` claim that no gear will use. */
void claim_abandon(Local *local, Claim *claim);

#endif
