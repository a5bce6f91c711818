#include "context/frame/borrow.h"

#include "context/frame/handed_on.h"
#include "context/frame/reduce.h"

/* Readers need not wait for readers, nor reducers for reducers, if those waited for nothing. */
static bool may_join(Local *local, Scope *scope, gears_mode mode) {
    if (scope->has_sections || scope->mode != mode || !(mode == GEARS_IN || mode_reduces(mode))) return false;
    return event_forget_if_fired(local, &scope->before);
}

static bool hold_is_free(Local *local, Hold *hold, gears_mode mode, Purpose purpose) {
    if (!hold->data || hold->leader) return false;
    const bool is_quiet = scope_is_quiet(local, &hold->scope, false);
    if (!is_quiet && !(purpose == TO_BORROW && may_join(local, &hold->scope, mode))) return false;
    if (data_any_irregular() && data_flags(hold->data) & DATA_IRREGULAR) return false;
    hold->needs_check = !is_quiet || hold->pitch.row;
    return true;
}

/* The tasks that have just ended may have kept it, so the flags are read again after them. */
static bool made_is_free(Local *local, Frame *frame, Data *data) {
    if (data_flags(data) || (data->is_handed_on && !root_is_quiet(local, data, false)) || data_flags(data))
        return false;
    data_set_private_to(data, frame);
    return true;
}

Resolved borrow_find_slowly(Local *local, Frame *frame, const gears_argument *argument, gears_mode mode,
                            Purpose purpose) {
    Resolved resolved;
    const gears_argument whole = {.address = argument->address, .parameter = argument->parameter};
    if (argument->form >= GEARS_TAKE || resolve_argument(local, frame, &whole, mode, &resolved))
        return (Resolved){0};
    const bool is_free = resolved.source ? hold_is_free(local, resolved.source, mode, purpose)
                                         : made_is_free(local, frame, resolved.data);
    return is_free && !resolve_narrow(argument, mode, &resolved) && resolved.data ? resolved : (Resolved){0};
}

static bool find_kept(Local *local, const gears_argument *argument, gears_mode mode, Resolved *resolved) {
    return argument->form == GEARS_WHOLE && mode != GEARS_COMMUTE &&
           !resolve_argument(local, local->frame, argument, mode, resolved) && !resolved->source &&
           data_flags(resolved->data) & DATA_KEPT;
}

static bool kept_is_free(Local *local, const Hold *hold) {
    Scope *root = &hold->data->root;
    return (scope_is_quiet(local, root, false) || may_join(local, root, hold->mode)) &&
           !(data_flags(hold->data) & (DATA_PENDING | DATA_IRREGULAR));
}

static void claim_kept(Local *local, Hold *hold) {
    const Grant grant = root_claim(local, &(Range){hold->data, 0, hold->bytes}, hold->mode);
    if (grant.is_watched) event_unwatch(local, grant.wait_for);
    hold->done = grant.done;
    hold->is_borrowed = false;
}

/* The kept ones are looked for first, since trying again to borrow the others takes a lock. */
static bool find_holds(Local *local, const gears_request *request, Hold *holds, RootGuard *guard) {
    const gears_gear *gear = request->gear;
    Resolved all[gear->data_count + 1];
    uint64_t kept = 0;
    for (unsigned index = 0; index < gear->data_count; index++)
        if (find_kept(local, &request->arguments[index], gear->data_parameters[index]->mode, &all[index]))
            kept |= UINT64_C(1) << index;
    for (unsigned index = 0; kept && index < gear->data_count; index++) {
        const gears_mode mode = gear->data_parameters[index]->mode;
        const bool is_kept = kept >> index & 1;
        Resolved *resolved = &all[index];
        if (!is_kept &&
            !borrow_find(local, local->frame, &request->arguments[index], mode, TO_BORROW, resolved))
            return false;
        if (reducer_is_large(mode, resolved->bytes)) return false;
        for (const Hold *other = holds; other < holds + index; other++)
            if (other->data == resolved->data) return false;
        hold_borrow(&holds[index], resolved, mode);
        holds[index].is_kept = is_kept;
        if (is_kept) root_guard_add(local, guard, resolved->data);
    }
    return kept;
}

static bool borrow_with_kept(Local *local, const gears_request *request, Hold *holds, gears_view *views) {
    RootGuard guard;
    root_guard_start(&guard);
    if (!find_holds(local, request, holds, &guard)) return false;
    const Hold *end = holds + request->gear->data_count;
    bool is_free = true;
    root_lock(local, &guard);
    for (const Hold *hold = holds; is_free && hold < end; hold++)
        is_free = !hold->is_kept || kept_is_free(local, hold);
    for (Hold *hold = holds; is_free && hold < end; hold++)
        if (hold->is_kept) claim_kept(local, hold);
    root_unlock(local, &guard);
    for (const Hold *hold = holds; is_free && hold < end; hold++) {
        if (hold->is_kept) handed_on_note_root(local, local->frame, hold->data, hold->mode, false);
        *views++ = (gears_view){hold->address, hold->bytes};
    }
    return is_free;
}

Loan borrow_holds(Local *local, const gears_request *request, Hold *holds, gears_view *views,
                  bool may_claim) {
    if (borrow_each(local, request, request->gear->data_count, holds, views, false)) return LOAN_BORROWED;
    return may_claim && borrow_with_kept(local, request, holds, views) ? LOAN_WITH_CLAIMS : LOAN_REFUSED;
}

bool borrow_several_quickly(Local *local, const gears_request *request, Hold *holds, gears_view *views) {
    return borrow_each(local, request, request->gear->data_count, holds, views, true);
}
