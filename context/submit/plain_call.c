#include "context/submit/plain_call.h"

#include "context/deps/sections.h"
#include "context/frame/handed_on.h"
#include "context/frame/refusal.h"
#include "context/submit/claims.h"

#include <string.h>

enum { MOST_PLAIN_CLAIMS = 8 };

/* A Resolved that is no block. */
typedef struct Part {
    Data *data;
    char *address;
    size_t bytes;
    Hold *source;
    gears_mode mode;
    bool needs_listing;
} Part;

ALWAYS_INLINE bool find_held(Hold *hold, Part *part) {
    part->data = hold->data;
    part->address = hold->address;
    part->bytes = hold->bytes;
    part->source = hold;
    part->needs_listing = false;
    /* Other cores may be writing a held data gear's record, so it is read only if it could matter. */
    return hold->data && !hold->is_borrowed && !hold->leader && !hold->pitch.row &&
           mode_allows(hold->mode, part->mode) &&
           !(part->mode == GEARS_OUT && data_flags(hold->data) & DATA_PENDING);
}

ALWAYS_INLINE bool find_made(Data *data, Part *part) {
    if (UNLIKELY(!data || data_flags(data) & (DATA_PENDING | DATA_KEPT | DATA_SHARED))) return false;
    part->data = data;
    part->address = data->memory;
    part->bytes = data->bytes;
    part->source = NULL;
    part->needs_listing = data->storage != STORAGE_CELL;
    return true;
}

ALWAYS_INLINE bool cut_section(const gears_argument *argument, Part *part) {
    Resolved resolved = {.address = part->address, .bytes = part->bytes};
    if (argument->form != GEARS_SECTION || !section_cut(argument, &resolved)) return false;
    part->address = resolved.address;
    part->bytes = resolved.bytes;
    return resolved.bytes;
}

ALWAYS_INLINE bool conflicts_with_earlier(const Part *parts, const Part *part) {
    for (const Part *other = parts; other < part; other++)
        if (UNLIKELY(other->data == part->data) && (part->mode != GEARS_IN || other->mode != GEARS_IN) &&
            bytes_overlap(other->address, other->bytes, part->address, part->bytes))
            return true;
    return false;
}

ALWAYS_INLINE bool find_parts(Local *local, const gears_request *request, Part *parts, const Part *end) {
    const gears_parameter *const *parameters = request->gear->data_parameters;
    const gears_argument *argument = request->arguments;
    Frame *frame = local->frame;
    for (Part *part = parts; part < end; part++, argument++) {
        const gears_parameter *parameter = *parameters++;
        part->mode = parameter->mode;
        if (UNLIKELY(parameter->mode == GEARS_COMMUTE || parameter->is_passed)) return false;
        Hold *hold = resolve_parameter(frame, argument);
        if (!(hold ? find_held(hold, part)
                   : find_made(resolve_made(local, frame, argument->address), part)) ||
            (argument->form != GEARS_WHOLE && !cut_section(argument, part)) ||
            conflicts_with_earlier(parts, part))
            return false;
    }
    return true;
}

ALWAYS_INLINE bool take_grant(Local *local, Call *call, Claim *claim, Grant grant) {
    claim->done = grant.done;
    return claim_wait_on(local, call, claim, grant.wait_for, grant.is_watched);
}

static NEVER_INLINE bool claim_in_general(Local *local, Call *call, Claim *claim, Scope *scope,
                                          gears_mode mode, bool is_whole) {
    const Range range = range_of(claim->data, claim->address, claim->bytes);
    return take_grant(local, call, claim, scope_claim(local, scope, &range, NO_PITCH, is_whole, mode));
}

/* Returns whether the claim waits. Readers and writers each have code of their own, with few tests in it. */
ALWAYS_INLINE bool make_claim(Local *local, Call *call, Claim *claim, const Part *part) {
    Data *data = claim->data = part->data;
    claim->address = part->address;
    claim->bytes = part->bytes;
    Hold *source = part->source;
    if (source)
        source->needs_check = source->is_handed_on = true;
    else
        root_note_handed_on(data);
    Scope *scope = source ? &source->scope : &data->root;
    const size_t whole_bytes = source ? source->bytes : data->bytes;
    Phase *phase = part->bytes == whole_bytes ? scope : NULL;
    if (scope->has_sections) {
        const size_t first = (size_t)(part->address - data->memory);
        phase = scope->has_blocks ? NULL : sections_recall(scope->sections, first, first + part->bytes);
    }
    const gears_mode mode = part->mode;
    if (LIKELY(phase)) {
        if (mode == GEARS_IN) return take_grant(local, call, claim, phase_claim(local, phase, GEARS_IN));
        if (!mode_is_shared(mode)) return take_grant(local, call, claim, phase_claim(local, phase, mode));
    }
    return claim_in_general(local, call, claim, scope, mode, part->bytes == whole_bytes);
}

/* ---- With blocks ---- */

static bool find_block(Local *local, const gears_argument *argument, const gears_parameter *parameter,
                       Resolved *resolved) {
    const gears_mode mode = parameter->mode;
    if (mode == GEARS_COMMUTE || parameter->is_passed || argument->form >= GEARS_TAKE ||
        !resolve_quickly(local, local->frame, argument, resolved) ||
        resolve_narrow(argument, mode, resolved) || !resolved->data)
        return false;
    const Hold *hold = resolved->source;
    if (!hold) return !(data_flags(resolved->data) & (DATA_PENDING | DATA_KEPT | DATA_SHARED));
    return !hold->is_borrowed && !hold->leader &&
           !(mode == GEARS_OUT && data_flags(hold->data) & DATA_PENDING);
}

/* Gives whether all are plain, and one is a block. */
ALWAYS_INLINE bool find_blocks(Local *local, const gears_request *request, Resolved *all) {
    const gears_parameter *const *parameters = request->gear->data_parameters;
    size_t any_row = 0;
    for (unsigned index = 0; index < request->gear->data_count; index++) {
        if (!find_block(local, &request->arguments[index], parameters[index], &all[index])) return false;
        any_row |= all[index].pitch.row;
        for (unsigned other = 0; other < index; other++)
            if (all[other].data == all[index].data &&
                (parameters[other]->mode != GEARS_IN || parameters[index]->mode != GEARS_IN) &&
                parts_overlap(resolved_block(&all[other]), resolved_block(&all[index])))
                return false;
    }
    return any_row;
}

/* It is apart from `make`, so that other calls pay nothing for pitches. */
static NEVER_INLINE bool make_with_blocks(Local *local, const gears_request *request, Intent intent,
                                          PendingCall *pending_call) {
    const gears_gear *gear = request->gear;
    Resolved all[MOST_PLAIN_CLAIMS];
    spin_lock(&local->root_lock);
    if (!find_blocks(local, request, all)) {
        spin_unlock(&local->root_lock);
        return false;
    }
    Call *call = call_new_with_blocks(local, gear, request->site, false);
    Pitch *pitches = call_pitches(call);
    uint32_t waiting = 0;
    for (unsigned index = 0; index < gear->data_count; index++) {
        const Resolved *part = &all[index];
        const gears_mode mode = gear->data_parameters[index]->mode;
        const Range span = range_of(part->data, part->address, part->bytes);
        Claim *claim = &call->claims[index];
        claim->data = part->data;
        claim->address = part->address;
        claim->bytes = part->bytes;
        pitches[index] = part->pitch;
        waiting += take_grant(local, call, claim,
                              part->source ? hold_claim_block(local, part->source, &span, part->pitch, mode)
                                           : root_claim_block(local, &span, part->pitch, mode));
    }
    spin_unlock(&local->root_lock);
    *pending_call = (PendingCall){call, waiting};
    if (intent == TO_START) handed_on_note(local, local->frame);
    for (unsigned index = 0; intent == TO_START && index < gear->data_count; index++)
        if (!all[index].source && all[index].data->storage != STORAGE_CELL)
            handed_on_list(local, local->frame, all[index].data, gear->data_parameters[index]->mode);
    if (gear->values_size) memcpy(call_values(call), request->values, gear->values_size);
    return true;
}

static bool may_have_blocks(Frame *frame, const gears_request *request) {
    for (unsigned index = 0; index < request->gear->data_count; index++) {
        const gears_argument *argument = &request->arguments[index];
        if (argument->form == GEARS_BLOCK) return true;
        const Hold *hold = resolve_parameter(frame, argument);
        if (hold && hold->pitch.row) return true;
    }
    return false;
}

/* ---- Making the call ---- */

ALWAYS_INLINE bool make(Local *local, const gears_request *request, Intent intent, unsigned count,
                        PendingCall *pending_call) {
    const gears_gear *gear = request->gear;
    Part parts[MOST_PLAIN_CLAIMS];
    const Part *end = parts + count;
    /* It guards the flags and the root scopes of what the gear has made. */
    const bool takes_lock = count && local->made_count > local->frame->first_made;
    if (takes_lock) spin_lock(&local->root_lock);
    if (UNLIKELY(!find_parts(local, request, parts, end))) {
        if (takes_lock) spin_unlock(&local->root_lock);
        return may_have_blocks(local->frame, request) &&
               make_with_blocks(local, request, intent, pending_call);
    }
    Call *call = call_new(local, gear, request->site, false);
    Claim *claim = call->claims;
    uint32_t waiting = 0;
    bool needs_listing = false;
    for (const Part *part = parts; part < end; part++) {
        waiting += make_claim(local, call, claim++, part);
        needs_listing |= part->needs_listing;
    }
    if (takes_lock) spin_unlock(&local->root_lock);
    *pending_call = (PendingCall){call, waiting};
    if (count && intent == TO_START) {
        handed_on_note(local, local->frame);
        for (const Part *part = parts; needs_listing && part < end; part++)
            if (part->needs_listing &&
                (part == parts || part->data != part[-1].data || mode_writes(part->mode)))
                handed_on_list(local, local->frame, part->data, part->mode);
    }
    if (gear->values_size) memcpy(call_values(call), request->values, gear->values_size);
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
