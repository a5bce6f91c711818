#include "context/frame/resolve.h"

static Fault resolve_among_holds(Frame *frame, const void *address, Resolved *resolved) {
    Hold *found = NULL;
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        Hold *hold = &frame->holds[index];
        if (frame->context.data[index].address != address) continue;
        if (found && found->bytes != hold->bytes) return FAULT_AMBIGUOUS;
        if (!found || found->mode == GEARS_IN) found = hold;
    }
    if (!found) return FAULT_NOT_HELD;
    *resolved = resolved_from_hold(found);
    return FAULT_NONE;
}

Fault resolve_address(Local *local, Frame *frame, const void *address, Resolved *resolved) {
    const Fault fault = resolve_among_holds(frame, address, resolved);
    if (fault != FAULT_NOT_HELD) return fault;
    Data *data = data_near(local, address);
    if (UNLIKELY(!data)) return FAULT_NOT_DATA;
    *resolved = (Resolved){data, data->memory, data->bytes, NULL};
    if (LIKELY(frame_has_made(local, frame, data))) return FAULT_NONE;
    return data_flags(data) & DATA_KEPT && data->keeps ? FAULT_NONE : FAULT_NOT_HELD;
}

Failure *resolve_failure(Fault fault, const gears_site *site, const char *subject,
                         const gears_argument *argument, const Resolved *resolved) {
    const void *address = argument->address;
    switch (fault) {
    case FAULT_NOT_DATA:
        if (!address)
            return failure_new(GEARS_MISUSE, site, "%s: a null pointer is not a data gear", subject);
        return failure_new(
            GEARS_MISUSE, site,
            "%s: the pointer is not a data gear, or no longer one; make one with new or gears_wrap, "
            "hand on a part of one as p[first:count], and hold a stored pointer with gears_keep",
            subject);
    case FAULT_NOT_HELD:
        return failure_new(GEARS_MISUSE, site,
                           "%s: the pointer is not a data gear that is held here: it was neither made nor "
                           "received here, or it has been released, and no gears_keep holds it",
                           subject);
    case FAULT_AMBIGUOUS:
        return failure_new(GEARS_MISUSE, site,
                           "%s: the pointer is ambiguous, as sections of different sizes start there; use "
                           "a parameter's name",
                           subject);
    case FAULT_OUTSIDE:
        return failure_new(GEARS_MISUSE, site,
                           "%s: section [%td:%td] reaches outside the %zu elements held here", subject,
                           (ptrdiff_t)argument->first, (ptrdiff_t)argument->count,
                           resolved->bytes / (argument->element_size ? argument->element_size : 1));
    case FAULT_REACHES_OUTSIDE:
        return failure_new(GEARS_MISUSE, site,
                           "%s: the first section ends at %td, outside the %zu elements held here", subject,
                           (ptrdiff_t)argument->reach, resolved->bytes / argument->element_size);
    default:
        return failure_new(GEARS_MISUSE, site, "%s: a data gear received as %s can only be handed on as that",
                           subject, mode_name(resolved->source->mode));
    }
}
