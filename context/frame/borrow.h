/* Finding the arguments that need no claim, because nothing else can reach their data gears. This is the
 * hottest path there is, so the usual cases are inline, and test one field each. */
#ifndef GEARS_BORROW_H
#define GEARS_BORROW_H

#include "context/frame/resolve.h"

/* A par goto lends, and may do so beside earlier claims that it could run with. A goto moves the hold. */
typedef enum Purpose { TO_BORROW, TO_MOVE } Purpose;

/* Gives a want with no address if the argument needs a claim, or is wrong. It leaves a section uncut. */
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
        *resolved = resolved_from_hold(hold);
    } else {
        Data *data = data_near(local, argument->address);
        is_plain = data && data_is_private_to(data, frame);
        *resolved = (Resolved){data, (char *)argument->address, is_plain ? data->bytes : 0, NULL};
    }
    if (UNLIKELY(!is_plain)) {
        *resolved = borrow_find_slowly(local, frame, argument, mode, purpose);
        if (!resolved->address) return false;
    }
    if (argument->form == GEARS_WHOLE) return true;
    return argument->form == GEARS_SECTION && section_cut(argument, resolved) && resolved->bytes;
}

/* For a task that is to run at its par goto, when some of its arguments are kept data gears. Any thread may
 * claim those, so they cannot be lent; but if nothing conflicts, a claim needs no call. Fills the holds, or
 * gives false having claimed nothing. */
bool borrow_with_kept(Local *local, const gears_request *request, Hold *holds);

/* For a gear that only computes. It hands nothing on, so it needs no holds, and its arguments may overlap. */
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
}

#endif
