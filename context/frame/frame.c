#include "context/frame/frame.h"

#include "base/memory.h"
#include "context/data/poison.h"
#include "context/frame/handed_on.h"

enum { FEW_CHILDREN = 2 };

const char *mode_name(gears_mode mode) {
    static const char *const names[] = {"value",     "continuation", "in",         "out",       "inout",
                                        "commute",   "reduce(+)",    "reduce(*)",  "reduce(&)", "reduce(|)",
                                        "reduce(^)", "reduce(min)",  "reduce(max)"};
    return mode < GEARS_REDUCE_CUSTOM ? names[mode] : "reduce(combine, identity)";
}

void frame_adopt(Local *local, Data *data) {
    if (UNLIKELY(!local->frame->context.gear)) {
        atomic_store_explicit(&data->made_index, UINT32_MAX, memory_order_relaxed);
        data_set_private_to(data, NULL);
        atomic_init(&data->keeps, 1);
        atomic_fetch_or(&data->flags, DATA_KEPT);
        return;
    }
    if (UNLIKELY(local->made_count == local->made_capacity)) {
        if (local->made_capacity > UINT32_MAX / 4) memory_exhausted();
        local->made_capacity = local->made_capacity ? 2 * local->made_capacity : 256;
        local->made = memory_resize(local->made, local->made_capacity * sizeof(Data *));
    }
    frame_adopt_quickly(local, data);
}

/* An inline task is counted in no Task yet, but must still descend from its starter. */
void frame_open_children(Local *local, Frame *frame) {
    Task *above = frame->finish || !frame->outer ? frame->finish : frame_children(local, frame->outer);
    frame->children = task_open(local, above);
    frame->started = 0;
}

void frame_complete_holds(const Call *call, Hold *holds) {
    /* A handler gets data gears that may be poisoned. */
    const bool is_handler = call_extra(call) && call_extra(call)->role == ROLE_HANDLER;
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        const Claim *claim = &call->claims[index];
        if (is_handler || claim_is_passed(claim) || !claim->data) holds[index].needs_check = true;
        if (claim_is_passed(claim))
            holds[index].scope = claim->state == CLAIM_MOVED ? *claim->scope : scope_behind(claim->not_yet);
        hold_set_pitch(&holds[index], call_pitch(call, index));
        if (claim->done || !claim->data || !(call->flags & CALL_HAS_MERGED)) continue;
        const size_t pair[] = {index, claim->merged_in};
        for (const size_t *member = pair; member < pair + 2; member++) {
            holds[*member].leader = true;
            holds[*member].shared = &holds[claim->merged_in];
            holds[*member].needs_check = true;
        }
    }
}

/* Nothing in the lender's scope conflicts, so the claim waits for nothing and needs no turn. */
static void claim_borrowed(Local *local, Frame *lending, Hold *hold) {
    ASSUME(hold->data);
    const Range range = range_of(hold->data, hold->address, hold->bytes);
    const gears_mode mode = hold->mode == GEARS_COMMUTE ? GEARS_INOUT : (gears_mode)hold->mode;
    Hold *lender = hold->lender;
    RootGuard guard;
    if (!lender) root_lock_one(local, &guard, hold->data);
    const Grant grant = lender ? hold_claim_block(local, lender, &range, hold->pitch, mode)
                               : root_claim_block(local, &range, hold->pitch, mode);
    if (!lender) root_unlock(local, &guard);
    if (grant.is_watched) event_unwatch(local, grant.wait_for);
    hold->done = grant.done;
    hold->is_borrowed = false;
    if (lender)
        handed_on_note(local, lending);
    else if (!hold->has_makers_hold)
        handed_on_note_root(local, lending, hold->data, mode, true);
}

void frame_claim_borrowed(Local *local, Frame *frame, const Data *data) {
    for (bool has_found = true; frame && has_found; frame = frame->outer) {
        has_found = false;
        for (uint32_t index = 0; index < frame->hold_count; index++) {
            Hold *hold = &frame->holds[index];
            if (!hold->is_borrowed || hold->data != data) continue;
            claim_borrowed(local, frame->outer, hold);
            has_found = frame->has_claims = true;
        }
    }
}

static void uncount_held(Local *local, Action *action) {
    (void)local;
    held_memory_remove(action->argument, action->range.bytes);
}

static HeldMemory *held_memory_of(Task *task) {
    HeldMemory *held = task->throttle.held;
    if (held) return held;
    HeldMemory *fresh = memory_new(sizeof *fresh);
    atomic_init(&fresh->references, 1);
    atomic_init(&fresh->limit, HELD_FIRST_LIMIT);
    if (atomic_compare_exchange_strong(&task->throttle.held, &held, fresh)) return fresh;
    memory_free(fresh);
    return held;
}

/* The Task that counts the frame's task, if its starter has started many; otherwise NULL. */
static Task *wide_parent(const Frame *frame) {
    Task *parent = frame->finish || !frame->outer ? frame->finish : frame->outer->children;
    return parent && parent->throttle.limit ? parent : NULL;
}

void frame_count_held(Local *local, Data *data) {
    const Frame *frame = local->frame;
    Task *task = frame->children && frame->started > FEW_CHILDREN ? frame->children : wide_parent(frame);
    if (!task) return;
    HeldMemory *held = held_memory_of(task);
    held->references++;
    held->bytes += (long)data->bytes;
    Action *action = action_new(local, uncount_held);
    action->argument = held;
    action->range.bytes = data->bytes;
    root_after_claims(local, data, action);
}

void frame_end_maker(Local *local, Data *data, Failure *failure) {
    if (!data_flags(data) && !data->is_handed_on) {
        if (!data_try_free_quickly(local, data)) data_drop(local, data);
        return;
    }
    if (UNLIKELY(failure)) poison_pending(local, data, failure);
    if (data->bytes >= HELD_SMALLEST_BYTES) frame_count_held(local, data);
    root_end_hold(local, data);
}

/* Returns the event to release in place of the leader's own. */
static Event *poison_on_release(Local *local, const Frame *frame, Hold *leader, Failure *failure) {
    Event *done = leader->done;
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        Hold *hold = &frame->holds[index];
        if (hold_leader(hold) != leader || !mode_writes(hold->mode)) continue;
        const Range range = range_of(hold->data, hold->address, hold->bytes);
        if (range.bytes == hold->data->bytes) poison_pending(local, hold->data, failure);
        done = poison_later(local, &range, hold->pitch, hold->mode, failure, done);
    }
    return done;
}

void hold_close(Local *local, Frame *frame, Hold *hold, Failure *failure) {
    if (UNLIKELY(failure) && hold->is_borrowed) frame_claim_borrowed(local, frame, hold->data);
    if (hold->is_kept && !failure && hold->done && scope_is_empty(&hold->scope) &&
        root_withdraw(local, hold->data, hold->done))
        return;
    if (!hold->is_borrowed && hold->done) {
        Event *done = UNLIKELY(failure) ? poison_on_release(local, frame, hold, failure) : hold->done;
        if (!scope_is_empty(&hold->scope)) {
            done = event_skip_forwarders(local, done);
            scope_order_before(local, &hold->scope, done);
            scope_clear(local, &hold->scope);
        }
        event_signal(local, done);
    }
    if (hold->has_makers_hold) frame_end_maker(local, hold->data, NULL);
}
