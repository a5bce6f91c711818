/* Making the claims of one call: tracing its arguments, merging those that overlap, and taking a place in
 * each scope. Everything that can go wrong is found first, so a refused call has changed nothing. */
#ifndef GEARS_CLAIMS_H
#define GEARS_CLAIMS_H

#include "context/frame/resolve.h"

/* One data parameter of a call that is being made. */
typedef struct Access {
    Resolved resolved;
    gears_mode mode; /* for a leader, the union */
    bool is_passed;  /* for a leader, whether all are */
    bool is_absent;  /* a key or a continuation will fill this claim */
    uint8_t leader;
    uint8_t covered_by; /* if not 0, 1 + the index of an earlier-made claim that covers this absent one */
    char *first, *end;  /* for a leader, the span of all that it stands for */
} Access;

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

/* Fills wishes[first] up to wishes[end], from arguments[0] on. A take or a peek is left absent. */
Failure *accesses_resolve(Local *local, const gears_gear *gear, const gears_site *site,
                          const gears_argument *arguments, unsigned first, unsigned end, Access *accesses);

/* Sets the leaders of wishes[0] up to wishes[count]. */
Failure *accesses_merge(const gears_gear *gear, const gears_site *site, Access *accesses, unsigned count);

/* Fills the claims that are not absent, and gives how many now wait. With no call, all are only passed. */
uint32_t claims_make(Local *local, Call *call, Claim *claims, const Access *accesses, unsigned count);

/* As claims_make, for claims that the running gear does not make. */
uint32_t claims_make_unobserved(Local *local, Call *call, Claim *claims, const Access *accesses,
                                unsigned count);

/* Gives whether the claim now waits. With a watch to give up, and no other watcher, the edge and the end of
 * the watch are one step. */
ALWAYS_INLINE bool claim_wait_on(Local *local, Call *call, Claim *claim, Event *event, bool is_watched) {
    const bool is_last_watcher = event && is_watched && event_has_one_watcher(event);
    claim->edge.call = call;
    const bool waits = event && event_add_edge(event, &claim->edge, is_last_watcher ? EVENT_UNWATCHED : 0);
    if (!waits) claim->state = CLAIM_MET;
    if (is_watched && !(waits && is_last_watcher)) event_unwatch(local, event);
    return waits;
}

/* Makes a claim that was only passed wait after all. Gives whether it does. */
bool claim_begin_waiting(Local *local, Call *call, Claim *claim);

/* Releases a claim that was only passed, and that no gear will use. */
void claim_abandon(Local *local, Claim *claim);

#endif
