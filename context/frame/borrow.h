/* Finds the arguments that a task can borrow: they need no claim, because nothing else can reach their data
 * gears. This is the hottest path, so the usual cases are inlined, and test one field each. */
#ifndef GEARS_BORROW_H
#define GEARS_BORROW_H

#include "context/frame/resolve.h"

/* A par goto borrows, even beside earlier claims that it does not conflict with. A goto moves the hold. */
typedef enum Purpose { TO_BORROW, TO_MOVE } Purpose;

/* The result has no address if the argument needs a claim, or is invalid. */
Resolved borrow_find_slowly(Local *local, Frame *frame, const gears_argument *argument, gears_mode mode,
                            Purpose purpose);

ALWAYS_INLINE bool borrow_find(Local *local, Frame *frame, const gears_argument *argument, gears_mode mode,
                               Purpose purpose, Resolved *resolved) {
    const unsigned index = argument->parameter - 1;
    bool is_plain;
    if (index < frame->hold_count) {
        Hold *hold = &frame->holds[index];
        is_plain = frame->context.data[index].address == argument->address && !hold->needs_check &&
                   mode_allows(hold->mode, mode);
        *resolved = (Resolved){hold->data, hold->address, hold->bytes, hold, NO_PITCH};
    } else {
        Data *data = data_near(local, argument->address);
        is_plain = data && data_is_private_to(data, frame);
        *resolved = (Resolved){data, (char *)argument->address, is_plain ? data->bytes : 0, NULL, NO_PITCH};
    }
    if (LIKELY(is_plain)) {
        if (argument->form == GEARS_WHOLE) return true;
        if (argument->form == GEARS_SECTION) return section_cut(argument, resolved) && resolved->bytes;
    }
    *resolved = borrow_find_slowly(local, frame, argument, mode, purpose);
    return resolved->address;
}

/* For an inline task some of whose arguments are kept data gears. Any thread may claim those, so they cannot
 * be borrowed; but if nothing conflicts, they can be claimed without a Call. Fills the holds, or returns
 * false having claimed nothing. */
bool borrow_with_kept(Local *local, const gears_request *request, Hold *holds);

/* For a gear that never calls the runtime. It needs no holds, and its arguments may overlap. */
ALWAYS_INLINE bool borrow_views(Local *local, const gears_request *request, gears_view *views) {
    const gears_parameter *const *parameters = request->gear->data_parameters;
    const gears_argument *arguments = request->arguments;
    Frame *frame = local->frame;
    for (unsigned index = 0, count = request->gear->data_count; index < count; index++) {
        Resolved resolved;
        if (UNLIKELY(
                !borrow_find(local, frame, &arguments[index], parameters[index]->mode, TO_BORROW, &resolved)))
            return false;
        views[index] = (gears_view){resolved.address, resolved.bytes};
    }
    return true;
}

ALWAYS_INLINE void hold_borrow(Hold *hold, const Resolved *resolved, gears_mode mode) {
    hold_start(hold, resolved->data, resolved->address, resolved->bytes, mode);
    hold->lender = resolved->source;
    hold->is_borrowed = true;
    hold_set_pitch(hold, resolved->pitch);
}

#endif
