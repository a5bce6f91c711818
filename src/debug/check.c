#include "debug/check.h"

#include "base/environment.h"
#include "base/memory.h"
#include "context/frame/settled.h"
#include "context/submit/claims.h"
#include "debug/check/finding.h"
#include "debug/check/guards.h"
#include "debug/check/quarantine.h"
#include "debug/check/traps.h"
#include "debug/check/unwritten.h"
#include "debug/system/source_lines.h"

#include <stdlib.h>
#include <string.h>

atomic_bool check_on;

static bool is_used(const Frame *frame, unsigned index) {
    return frame->holds[index].data && !frame->context.gear->data_parameters[index]->is_passed;
}

/* An `out` that overlaps another parameter may hold that one's input. */
static bool is_checked_output(const Frame *frame, unsigned index) {
    const Hold *hold = &frame->holds[index];
    return is_used(frame, index) && hold->mode == GEARS_OUT && !hold->leader && hold->bytes &&
           !(frame->context.gear->traits & (GEAR_IS_INTERNAL | GEARS_GEAR_DRIVES_DEVICE));
}

static Range range_held(const Hold *hold) { return range_of(hold->data, hold->address, hold->bytes); }

static void begin_body(const Frame *frame) {
    CheckedBody *body = memory_new(sizeof *body);
    if (body_current) body_current->is_paused = true;
    *body = (CheckedBody){.outer = body_current, .frame = frame, .is_paused = true};
    body_current = body;
}

static void end_body(void) {
    CheckedBody *body = body_current;
    guards_drop_all(body);
    body_current = body->outer;
    memory_free(body);
}

void check_before_use(const Call *call) {
    records_lock();
    if (body_current) body_current->is_paused = true;
    for (const Claim *claim = call->claims; claim < call->claims + call->gear->data_count; claim++)
        if (claim->data) guards_lift(claim->data);
    records_unlock();
}

void check_body_begin(const Frame *frame) {
    records_lock();
    begin_body(frame);
    for (unsigned index = 0; index < frame->hold_count; index++) {
        if (!is_used(frame, index)) continue;
        const Range range = range_held(&frame->holds[index]);
        Guard *guard = guards_enter(body_current, range.data);
        if (is_checked_output(frame, index)) unwritten_watch(guard, &range);
    }
    guards_resume(body_current);
    records_unlock();
}

static void check_output(const Frame *frame, unsigned index) {
    const gears_parameter *parameter = frame->context.gear->data_parameters[index];
    const Range range = range_held(&frame->holds[index]);
    const Guard *guard = guards_find(body_current, range.data);
    if (guard && unwritten_is_all(guard, &range)) finding_unwritten(frame, parameter);
}

void check_body_end(const Frame *frame, bool owes_output) {
    records_lock();
    guards_end_bans(body_current);
    for (unsigned index = 0; index < frame->hold_count && !frame->failure; index++)
        if (owes_output && is_checked_output(frame, index) && mask_bit(index) & ~body_current->delegated)
            check_output(frame, index);
    end_body();
    records_unlock();
}

void check_resume(void) {
    records_lock();
    if (body_current) guards_resume(body_current);
    records_unlock();
}

void check_pause(void) {
    records_lock();
    if (body_current) body_current->is_paused = true;
    records_unlock();
}

void check_settled(const Range *range, bool is_write) {
    records_lock();
    if (body_current) guards_allow(body_current, range, is_write);
    records_unlock();
}

void check_wait_begin(void) {
    records_lock();
    if (body_current) guards_end_bans(body_current);
    records_unlock();
}

void check_wait_end(void) {
    records_lock();
    if (body_current) {
        body_current->is_exempt = false;
        guards_take_back(body_current);
        guards_resume(body_current);
    }
    if (body_current && !body_current->frame->context.gear && !body_current->oldest) end_body();
    records_unlock();
}

void check_thread_end(void) {
    records_lock();
    if (body_current) guards_end_bans(body_current);
    if (body_current && !body_current->frame->context.gear) end_body();
    records_unlock();
}

/* Gives NULL for the runtime's own frames. */
static CheckedBody *body_of(const Frame *frame) {
    if (!body_current && !frame->outer) begin_body(frame);
    return body_current && body_current->frame == frame ? body_current : NULL;
}

/* Neither a reader nor a reducer gives an `out` its value. */
static void note_delegation(CheckedBody *body, const Resolved *resolved, gears_mode mode) {
    const Frame *frame = body->frame;
    if (mode == GEARS_IN || mode_reduces(mode)) return;
    for (unsigned index = 0; index < frame->hold_count; index++) {
        const Hold *hold = &frame->holds[index];
        if (hold->data == resolved->data && parts_overlap(hold_block(hold), resolved_block(resolved)))
            body->delegated |= mask_bit(index);
    }
}

static void hand_on(CheckedBody *body, const Resolved *resolved, gears_mode mode, const Handover *handover) {
    note_delegation(body, resolved, mode);
    /* A reader cannot write, and a reducer sees only its private copy. */
    if (resolved->source && (resolved->source->mode == GEARS_IN || mode_reduces(resolved->source->mode)))
        return;
    if (resolved->bytes && !body->is_exempt) guards_ban(body, resolved->data, handover);
}

static Span span_of(const Resolved *resolved) {
    return (Span){(size_t)(resolved->address - resolved->data->memory), resolved->bytes};
}

/* With no call, the accesses are a continuation's. */
static gears_mode mode_of(const Call *call, unsigned index, const Access *access) {
    return call ? call->gear->data_parameters[index]->mode : access->mode;
}

static Handover handover_to(const Call *call, unsigned index, const Access *access) {
    if (!call)
        return (Handover){span_of(&access->resolved), access->mode == GEARS_IN, .to = "a continuation",
                          .pitch = access->resolved.pitch};
    const gears_parameter *parameter = call->gear->data_parameters[index];
    Handover handover = {span_of(&access->resolved), parameter->mode == GEARS_IN, .site = *call->site,
                         .pitch = access->resolved.pitch};
    text_add(&TEXT_IN(handover.to), "parameter '%s' of %s", parameter->name, call->gear->name);
    return handover;
}

void check_claims(Local *local, const Call *call, const Access *accesses, unsigned count) {
    if (call && call->gear->traits & GEAR_IS_INTERNAL) return;
    records_lock();
    CheckedBody *body = body_of(local->frame);
    if (body) body->is_paused = true;
    /* A thread may learn from a handler that its tasks have ended, with no gears_wait, so it is no longer
     * checked. */
    if (body && local->handled && !body->frame->context.gear && !body->is_exempt) {
        guards_end_bans(body);
        body->is_exempt = true;
    }
    for (unsigned index = 0; body && index < count; index++) {
        const Access *access = &accesses[index];
        if (access->is_absent || !access->resolved.data) continue;
        const Handover handover = handover_to(call, index, access);
        hand_on(body, &access->resolved, mode_of(call, index, access), &handover);
    }
    records_unlock();
}

/* The putter may still read it, since whoever gets it may only peek. */
void check_put(const Frame *frame, const Resolved *resolved, const char *key, const gears_site *site) {
    records_lock();
    CheckedBody *body = body_of(frame);
    if (body && resolved->data) {
        Handover handover = {
            .span = span_of(resolved), .allows_reading = true, .is_put = true, .site = *site};
        text_add(&TEXT_IN(handover.to), "key \"%s\"", key);
        body->is_paused = true;
        hand_on(body, resolved, GEARS_INOUT, &handover);
        guards_resume(body);
    }
    records_unlock();
}

Failure *check_configure(void) {
    if (check_on) return NULL;
    bool is_wanted = false;
    char error[ENVIRONMENT_ERROR_BYTES];
    if (!environment_switch("GEARS_CHECK", &is_wanted, &TEXT_IN(error)))
        return failure_new(GEARS_MISUSE, NULL, "%s", error);
    if (!is_wanted) return NULL;
    source_lines_prepare();
    traps_take_signal();
    quarantine_begin();
    touches_are_checked = true;
    check_on = true;
    return NULL;
}

/* A program may make data gears before it starts the runtime, which reports a wrong value. */
__attribute__((constructor)) static void configure_early(void) { failure_release(check_configure()); }
