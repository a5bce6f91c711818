/* goto and join goto. If the next gear's data gears are ready, the goto is *direct*: the holds move to that
 * gear, with no Call and no queueing. */
#include "context/frame/borrow.h"
#include "context/submit/plain_call.h"
#include "scheduler/control/report.h"
#include "scheduler/pool/serial.h"
#include "scheduler/state/run_state.h"

#include <string.h>

enum { GOTOS_BETWEEN_CHECKS = 16, NESTED_GOTOS = 250 };

/* A long chain is queued, so that the gear suspended below it, or the worker's other tasks, can run. */
static NEVER_INLINE bool should_yield(const Run *run) {
    if (!run->state.is_outermost && run->state.gotos >= NESTED_GOTOS) return true;
    return run->frame.finish && this_thread->worker &&
           worker_owes_fairness(this_thread->worker, clock_ticks());
}

ALWAYS_INLINE bool may_go_directly(const Run *run, const gears_request *request) {
    const gears_gear *gear = request->gear;
    const RunState *state = &run->state;
    if (UNLIKELY(!gear || request->clauses || state->needs_call || state->is_leaf || run->frame.failure))
        return false;
    if (UNLIKELY(gear->values_size > RUN_VALUE_BYTES || gear == &gears_no_gear)) return false;
    const Profile *next = profile_of(gear);
    if (UNLIKELY(state->gotos % GOTOS_BETWEEN_CHECKS == GOTOS_BETWEEN_CHECKS - 1) && should_yield(run))
        return false;
    if (UNLIKELY(profile_traits(next) & PROFILE_MAY_WAIT) && (!state->is_outermost || run->frame.children))
        return false;
    return !(profile_traits(next) & PROFILE_NEEDS_CALL) && !runtime_takes_slow_path(SLOW_META | SLOW_SERIAL);
}

/* `hold` starts as a borrow from its source, and takes the source's place. */
ALWAYS_INLINE void move_hold(Local *local, Hold *hold) {
    Hold *source = hold->lender;
    if (source) {
        hold->done = source->done;
        hold->is_borrowed = source->is_borrowed;
        hold->has_makers_hold = source->has_makers_hold;
        source->done = NULL;
        source->is_borrowed = source->has_makers_hold = false;
    } else {
        frame_disown(local, hold->data);
        hold->has_makers_hold = true;
    }
}

ALWAYS_INLINE void take_step(Run *run, const gears_request *request, Step step) {
    if (request->gear->values_size) memcpy(run->values, request->values, request->gear->values_size);
    run->next_gear = request->gear;
    run->next_site = request->site;
    run->state.gotos++;
    run->state.step = (uint8_t)step;
}

static NEVER_INLINE bool go_directly(Local *local, Run *run, const gears_request *request) {
    const gears_gear *gear = request->gear;
    Hold *holds = run_spare_holds(run);
    for (unsigned index = 0; index < gear->data_count; index++) {
        const gears_mode mode = gear->data_parameters[index]->mode;
        Resolved resolved;
        if (UNLIKELY(!borrow_find(local, &run->frame, &request->arguments[index], mode, TO_MOVE, &resolved)))
            return false;
        for (unsigned other = 0; other < index; other++)
            if (UNLIKELY(holds[other].data == resolved.data)) return false;
        hold_borrow(&holds[index], &resolved, mode);
    }
    for (unsigned index = 0; index < gear->data_count; index++) move_hold(local, &holds[index]);
    take_step(run, request, STEP_DIRECT);
    return true;
}

/* As in most loops and tail recursions. */
ALWAYS_INLINE bool takes_same_holds(const Frame *frame, const gears_request *request) {
    if (request->gear->data_count != frame->hold_count) return false;
    for (unsigned index = 0; index < frame->hold_count; index++) {
        const gears_argument *argument = &request->arguments[index];
        const Hold *hold = &frame->holds[index];
        if (argument->parameter != index + 1 || argument->form != GEARS_WHOLE || hold->needs_check ||
            argument->address != frame->context.data[index].address ||
            hold->mode != request->gear->data_parameters[index]->mode)
            return false;
    }
    return true;
}

/* No task waits for one that has only borrowed its data. So a last gear that only computes can run on the
 * holds as they are, before they are closed. */
ALWAYS_INLINE bool may_go_bare(const Run *run, const gears_gear *gear) {
    return profile_traits(profile_peek(gear)) & PROFILE_BARE && !run->frame.finish &&
           !run->frame.has_claims && !run->frame.children && !run_is_observed();
}

ALWAYS_INLINE Failure *make_next_call(Local *local, Run *run, const gears_request *request, Step step) {
    if (UNLIKELY(run->state.is_leaf))
        return failure_new(GEARS_MISUSE, request->site,
                           "an iterated gear, a meta gear or a __gpu(host) gear cannot go to a gear");
    if (step == STEP_CALL && !serial_is_on() && plain_call_make(local, request, TO_GO_ON, &run->pending_call))
        return NULL;
    return pending_call_make(local, request, step == STEP_JOIN ? TO_JOIN : TO_GO_ON, &run->pending_call);
}

static NEVER_INLINE void go_by_call(Thread *thread, Run *run, const gears_request *request, Step step) {
    if (UNLIKELY(run->frame.failure) || !request_gear(request)) return;
    Failure *failure = make_next_call(&thread->local, run, request, step);
    if (UNLIKELY(failure)) {
        runtime_report(thread, failure, NOTICE_UNSEEN);
        return;
    }
    run->state.step = (uint8_t)step;
    OBSERVE(go_to, (run->pending_call.call, request));
}

void gears_goto(const gears_request *request) {
    Thread *thread = this_thread;
    Run *run = run_current(thread);
    if (LIKELY(may_go_directly(run, request))) {
        if (may_go_bare(run, request->gear) && borrow_views(&thread->local, request, run->bare_views)) {
            take_step(run, request, STEP_BARE);
            return;
        }
        if (takes_same_holds(&run->frame, request)) {
            take_step(run, request, STEP_SAME_HOLDS);
            return;
        }
        if (go_directly(&thread->local, run, request)) return;
    }
    go_by_call(thread, run, request, STEP_CALL);
}

void gears_join_goto(const gears_request *request) {
    Thread *thread = this_thread;
    Run *run = run_current(thread);
    OBSERVE(join, ());
    const Task *children = run->frame.children;
    /* A wrap that this gear releases may yet need a child, to write it back from the device. */
    if (run->state.needs_call || data_any_irregular() ||
        (children && (task_unfinished(children, run->frame.started) || children->failure)))
        go_by_call(thread, run, request, STEP_JOIN);
    else
        gears_goto(request);
}
