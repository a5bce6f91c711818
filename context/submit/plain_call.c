#include "context/submit/plain_call.h"

#include "context/frame/handed_on.h"
#include "context/frame/refusal.h"
#include "context/submit/claims.h"

#include <string.h>

enum { MOST_PLAIN_CLAIMS = 8 };

ALWAYS_INLINE bool resolve_plainly(Local *local, const gears_request *request, unsigned count,
                                   Resolved *all) {
    for (unsigned index = 0; index < count; index++) {
        const gears_argument *argument = &request->arguments[index];
        const gears_parameter *parameter = request->gear->data_parameters[index];
        Resolved *resolved = &all[index];
        if (argument->form >= GEARS_TAKE || parameter->mode == GEARS_COMMUTE || parameter->is_passed ||
            !resolve_quickly(local, local->frame, argument, resolved) ||
            resolve_narrow(argument, parameter->mode, resolved) || !resolved->data || resolved->pitch.row)
            return false;
        if (resolved->source && (resolved->source->is_borrowed || resolved->source->leader)) return false;
        for (unsigned other = 0; other < index; other++)
            if (all[other].data == resolved->data) return false;
    }
    return true;
}

/* The thread's lock is held if any is claimed in its root scope. */
ALWAYS_INLINE bool have_plain_data(const gears_gear *gear, unsigned count, const Resolved *all) {
    for (unsigned index = 0; index < count; index++) {
        const Resolved *resolved = &all[index];
        const uint32_t bad_flags = resolved->source ? DATA_PENDING : DATA_PENDING | DATA_KEPT | DATA_SHARED;
        /* Other cores may be writing a held data gear's record, so it is read only if it could matter. */
        if ((!resolved->source || gear->data_parameters[index]->mode == GEARS_OUT) &&
            UNLIKELY(data_flags(resolved->data) & bad_flags))
            return false;
    }
    return true;
}

ALWAYS_INLINE void note_handed_on(Local *local, const gears_gear *gear, unsigned count, const Resolved *all) {
    handed_on_note(local, local->frame);
    for (unsigned index = 0; index < count; index++)
        if (!all[index].source && all[index].data->storage != STORAGE_CELL)
            handed_on_list(local, local->frame, all[index].data, gear->data_parameters[index]->mode);
}

ALWAYS_INLINE bool make(Local *local, const gears_request *request, Intent intent, unsigned count,
                        PendingCall *pending_call) {
    const gears_gear *gear = request->gear;
    Resolved all[MOST_PLAIN_CLAIMS];
    if (!resolve_plainly(local, request, count, all)) return false;
    bool needs_root = false;
    for (unsigned index = 0; index < count; index++) needs_root |= !all[index].source;
    if (needs_root) spin_lock(&local->root_lock);
    if (!have_plain_data(gear, count, all)) {
        if (needs_root) spin_unlock(&local->root_lock);
        return false;
    }
    Call *call = call_new(local, gear, request->site, false);
    uint32_t waiting = 0;
    for (unsigned index = 0; index < count; index++) {
        const Resolved *resolved = &all[index];
        const gears_mode mode = gear->data_parameters[index]->mode;
        Claim *claim = &call->claims[index];
        claim->data = resolved->data;
        claim->address = resolved->address;
        claim->bytes = resolved->bytes;
        const Range range = range_of(resolved->data, resolved->address, resolved->bytes);
        const Grant grant = resolved->source ? hold_claim(local, resolved->source, &range, mode)
                                             : root_claim(local, &range, mode);
        claim->done = grant.done;
        waiting += claim_wait_on(local, call, claim, grant.wait_for, grant.is_watched);
    }
    if (needs_root) spin_unlock(&local->root_lock);
    if (count && intent == TO_START) note_handed_on(local, gear, count, all);
    if (gear->values_size) memcpy(call_values(call), request->values, gear->values_size);
    *pending_call = (PendingCall){call, waiting};
    return true;
}

bool plain_call_make(Local *local, const gears_request *request, Intent intent, PendingCall *pending_call) {
    const gears_gear *gear = request->gear;
    if (refusal_is_possible() || !gear || gear == &gears_no_gear || request->clauses || gear->kernel ||
        gear->continuation_count || gear->data_count > MOST_PLAIN_CLAIMS)
        return false;
    /* With a constant count the loops fold away. */
    return gear->data_count == 1 ? make(local, request, intent, 1, pending_call)
                                 : make(local, request, intent, gear->data_count, pending_call);
}
