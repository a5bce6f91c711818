#include "context/submit/plain_call.h"

#include "context/frame/refusal.h"
#include "context/submit/claims.h"

#include <string.h>

enum { MOST_PLAIN_CLAIMS = 8 };

ALWAYS_INLINE bool find_plain_data(Local *local, const gears_request *request, Data **found) {
    const gears_gear *gear = request->gear;
    for (unsigned index = 0; index < gear->data_count; index++) {
        const gears_argument *argument = &request->arguments[index];
        const gears_parameter *parameter = gear->data_parameters[index];
        if (argument->form != GEARS_WHOLE || argument->parameter || parameter->mode > GEARS_INOUT ||
            parameter->is_passed)
            return false;
        Data *data = found[index] = data_near(local, argument->address);
        if (!data || !frame_has_made(local, local->frame, data)) return false;
        for (unsigned other = 0; other < index; other++)
            if (found[other] == data) return false;
    }
    return true;
}

bool plain_call_make(Local *local, const gears_request *request, PendingCall *pending_call) {
    const gears_gear *gear = request->gear;
    Data *found[MOST_PLAIN_CLAIMS];
    if (refusal_is_possible() || !gear || gear == &gears_no_gear || request->clauses ||
        gear->continuation_count || gear->data_count > MOST_PLAIN_CLAIMS ||
        !find_plain_data(local, request, found))
        return false;
    const unsigned count = gear->data_count;
    spin_lock(&local->root_lock);
    for (unsigned index = 0; index < count; index++)
        if (UNLIKELY(data_flags(found[index]) & (DATA_KEPT | DATA_SHARED | DATA_PENDING) ||
                     found[index]->root.has_sections)) {
            spin_unlock(&local->root_lock);
            return false;
        }
    Call *call = call_new(local, gear, request->site, false);
    uint32_t waiting = 0;
    for (unsigned index = 0; index < count; index++) {
        Data *data = found[index];
        Claim *claim = &call->claims[index];
        root_note_handed_on(data);
        const Grant grant = phase_claim(local, &data->root, gear->data_parameters[index]->mode);
        claim->data = data;
        claim->address = data->memory;
        claim->bytes = data->bytes;
        claim->done = grant.done;
        waiting += claim_wait_on(local, call, claim, grant.wait_for, grant.is_watched);
    }
    spin_unlock(&local->root_lock);
    if (gear->values_size) memcpy(call_values(call), request->values, gear->values_size);
    *pending_call = (PendingCall){call, waiting};
    return true;
}
