/* Resolves a pointer to the data gear that the running gear holds or made at that address. */
#ifndef GEARS_RESOLVE_H
#define GEARS_RESOLVE_H

#include "context/frame/frame.h"

typedef enum Fault {
    FAULT_NONE,
    FAULT_NOT_DATA,
    FAULT_NOT_HELD,
    FAULT_AMBIGUOUS,
    FAULT_OUTSIDE,
    FAULT_REACHES_OUTSIDE,
    FAULT_BLOCK_OUTSIDE,
    FAULT_OTHER_PITCH,
    FAULT_WRONG_ROWS,
    FAULT_STRONGER_MODE
} Fault;

Fault resolve_address(Local *local, Frame *frame, const void *address, Resolved *resolved);

/* The same for a claim. A stored pointer gives its claims no place in the order, so it allows none. */
Fault resolve_to_claim(Local *local, Frame *frame, const void *address, Resolved *resolved);

/* Narrows `resolved` to the argument's section, or returns false if that reaches outside. */
ALWAYS_INLINE bool section_cut(const gears_argument *argument, Resolved *resolved) {
    size_t offset, bytes;
    if (__builtin_mul_overflow(argument->first, argument->element_size, &offset) ||
        __builtin_mul_overflow(argument->count, argument->element_size, &bytes) || offset > resolved->bytes ||
        bytes > resolved->bytes - offset)
        return false;
    resolved->address += offset;
    resolved->bytes = bytes;
    return true;
}

/* For an inner section, a block, or a section of a block. */
Fault resolve_narrow_slowly(const gears_argument *argument, Resolved *resolved);

ALWAYS_INLINE Resolved resolved_from_hold(Hold *hold) {
    return (Resolved){hold->data, hold->address, hold->bytes, hold, hold->pitch};
}

/* The hold of the parameter that the argument names, or NULL. */
ALWAYS_INLINE Hold *resolve_parameter(Frame *frame, const gears_argument *argument) {
    const unsigned index = argument->parameter - 1;
    if (index >= frame->hold_count || frame->context.data[index].address != argument->address) return NULL;
    ASSUME(frame->holds);
    return &frame->holds[index];
}

/* The data gear that the gear made at this address, or NULL. Like a private one, it cannot be changing. */
ALWAYS_INLINE Data *resolve_made(Local *local, const Frame *frame, const void *address) {
    Data *data = data_guess(local, address);
    if (LIKELY(data && frame_has_made(local, frame, data) && data->memory == address)) return data;
    data = data_far(local, address);
    return data && frame_has_made(local, frame, data) ? data : NULL;
}

/* Finds the whole of a parameter, or of a data gear that the gear made. */
ALWAYS_INLINE bool resolve_quickly(Local *local, Frame *frame, const gears_argument *argument,
                                   Resolved *resolved) {
    Hold *hold = resolve_parameter(frame, argument);
    Data *made = hold ? NULL : resolve_made(local, frame, argument->address);
    if (hold)
        *resolved = resolved_from_hold(hold);
    else if (made)
        *resolved = (Resolved){made, (char *)argument->address, made->bytes, NULL, NO_PITCH};
    return hold || made;
}

/* Checks the mode, and narrows the whole to the argument's section or block. */
ALWAYS_INLINE Fault resolve_narrow(const gears_argument *argument, gears_mode mode, Resolved *resolved) {
    if (resolved->source && UNLIKELY(!mode_allows(resolved->source->mode, mode))) return FAULT_STRONGER_MODE;
    if (argument->form == GEARS_WHOLE) return FAULT_NONE;
    if (UNLIKELY(argument->form != GEARS_SECTION || resolved->pitch.row)) {
        /* The copy lets the usual case keep `resolved` in registers. */
        Resolved part = *resolved;
        const Fault fault = resolve_narrow_slowly(argument, &part);
        *resolved = part;
        return fault;
    }
    if (!section_cut(argument, resolved)) return FAULT_OUTSIDE;
    if (!resolved->bytes) *resolved = (Resolved){.address = resolved->address};
    return FAULT_NONE;
}

/* For a whole data gear or a section, but not a take or a peek. */
ALWAYS_INLINE Fault resolve_argument(Local *local, Frame *frame, const gears_argument *argument,
                                     gears_mode mode, Resolved *resolved) {
    const Fault fault = resolve_quickly(local, frame, argument, resolved)
                            ? FAULT_NONE
                            : resolve_to_claim(local, frame, argument->address, resolved);
    return UNLIKELY(fault) ? fault : resolve_narrow(argument, mode, resolved);
}

/* `subject` names the use: "parameter 'x' of f", or a function. `resolved` is as the fault left it. */
Failure *resolve_failure(Fault fault, const gears_site *site, const char *subject,
                         const gears_argument *argument, const Resolved *resolved);

#endif
