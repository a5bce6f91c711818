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

/* With `only_guesses` it calls no function. */
ALWAYS_INLINE bool borrow_find_quickly(Local *local, Frame *frame, const gears_argument *argument,
                                       gears_mode mode, bool only_guesses, Resolved *resolved) {
    const void *address = argument->address;
    const unsigned index = argument->parameter - 1;
    if (index < frame->hold_count) {
        Hold *hold = &frame->holds[index];
        if (frame->context.data[index].address != address || hold->needs_check ||
            !mode_allows(hold->mode, mode))
            return false;
        *resolved = (Resolved){hold->data, hold->address, hold->bytes, hold, NO_PITCH};
    } else {
        Data *data = only_guesses ? data_guess(local, address) : data_near(local, address);
        if (UNLIKELY(!data || !data_is_private_to(data, frame) || data->memory != address)) return false;
        *resolved = (Resolved){data, (char *)address, data->bytes, NULL, NO_PITCH};
    }
    return LIKELY(argument->form == GEARS_WHOLE) ||
           (argument->form == GEARS_SECTION && section_cut(argument, resolved) && resolved->bytes);
}

ALWAYS_INLINE bool borrow_find(Local *local, Frame *frame, const gears_argument *argument, gears_mode mode,
                               Purpose purpose, Resolved *resolved) {
    if (LIKELY(borrow_find_quickly(local, frame, argument, mode, false, resolved))) return true;
    *resolved = borrow_find_slowly(local, frame, argument, mode, purpose);
    return resolved->address;
}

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

/* `is_quick` gives up at the first argument that needs a function call, which leaves more registers. */
ALWAYS_INLINE bool borrow_each(Local *local, const gears_request *request, size_t count, Hold *holds,
                               gears_view *views, bool is_quick) {
    const gears_parameter *const *parameters = request->gear->data_parameters;
    const gears_argument *argument = request->arguments;
    Frame *frame = local->frame;
    for (Hold *hold = holds; hold != holds + count; hold++, argument++) {
        const gears_mode mode = (*parameters++)->mode;
        Resolved resolved;
        if (UNLIKELY(!(is_quick ? borrow_find_quickly(local, frame, argument, mode, true, &resolved)
                                : borrow_find(local, frame, argument, mode, TO_BORROW, &resolved))))
            return false;
        hold_borrow(hold, &resolved, mode);
        *views++ = (gears_view){resolved.address, resolved.bytes};
        for (const Hold *other = holds; other != hold; other++)
            if (UNLIKELY(other->data == resolved.data) && (mode != GEARS_IN || other->mode != GEARS_IN) &&
                bytes_overlap(other->address, other->bytes, hold->address, hold->bytes))
                return false;
    }
    return true;
}

/* How an inline task got its data gears. Any thread may claim a kept one, so that cannot be borrowed; but if
 * nothing conflicts, it can be claimed without a Call. */
typedef enum Loan { LOAN_REFUSED, LOAN_BORROWED, LOAN_WITH_CLAIMS } Loan;

/* These fill the holds and the views. If they refuse, they have claimed nothing. The second may refuse what
 * the first would give. */
Loan borrow_holds(Local *local, const gears_request *request, Hold *holds, gears_view *views, bool may_claim);
bool borrow_several_quickly(Local *local, const gears_request *request, Hold *holds, gears_view *views);

ALWAYS_INLINE bool borrow_holds_quickly(Local *local, const gears_request *request, Hold *holds,
                                        gears_view *views) {
    /* With a constant count the loops fold away. */
    return request->gear->data_count == 1 ? borrow_each(local, request, 1, holds, views, true)
                                          : borrow_several_quickly(local, request, holds, views);
}

#endif
