#include "scheduler/observers/tool_setup.h"

#include "debug/check.h"
#include "scheduler/observers/stats.h"
#include "scheduler/pool/serial.h"
#include "scheduler/state/run_state.h"
#include "scheduler/worker/serial_nesting.h"
#include "trace/trace.h"

static const Observer serial_observer = {.par_goto_end = serial_after_start};

/* ---- GEARS_CHECK. A meta gear holds no data, so there is nothing to check in it. ---- */

static bool is_meta(const Frame *frame) { return !CONTAINER_OF(frame, Run, frame)->state.call; }

static void begin_checked(Frame *frame) {
    if (!is_meta(frame)) check_body_begin(frame);
}

/* A loop with no index need not write its outputs. */
static void end_checked(Frame *frame) {
    if (is_meta(frame)) return;
    const CallExtra *extra = call_extra(CONTAINER_OF(frame, Run, frame)->state.call);
    check_body_end(frame, !extra || (extra->extent[0] && extra->extent[1] && extra->extent[2]));
}

static void end_checked_touch(const Range *range, bool is_write) {
    (void)range;
    (void)is_write;
    check_resume();
}

static const Observer check_observer = {.claims = check_claims,
                                        .par_goto_end = check_resume,
                                        .call_ready = check_before_use,
                                        .body_begin = begin_checked,
                                        .body_end = end_checked,
                                        .loop_enter = begin_checked,
                                        .loop_leave = end_checked,
                                        .put_end = check_put,
                                        .wait_begin = check_wait_begin,
                                        .wait_end = check_wait_end,
                                        .touch_begin = check_pause,
                                        .touch_end = end_checked_touch,
                                        .settled = check_settled,
                                        .thread_end = check_thread_end};

/* ---- GEARS_TRACE ---- */

static Arrival arrival_of(const RunState *state) {
    if (state->is_traced) return ARRIVES_DIRECTLY;
    if (state->call) return ARRIVES_BY_CALL;
    return state->is_leaf ? ARRIVES_AS_META : ARRIVES_INLINE;
}

static void begin_traced(Frame *frame) {
    RunState *state = &CONTAINER_OF(frame, Run, frame)->state;
    trace_gear_begin(frame, arrival_of(state), state->call);
    state->is_traced = true;
}

static void end_traced(Frame *frame) {
    const Run *run = CONTAINER_OF(frame, Run, frame);
    const Step step = run->state.step;
    trace_gear_end(step >= STEP_CALL ? run->pending_call.call : NULL,
                   step == STEP_DIRECT || step == STEP_SAME_HOLDS);
}

static const Observer trace_observer = {.par_goto = trace_par_goto,
                                        .go_to = trace_goto,
                                        .join = trace_join,
                                        .runtime_child = trace_child,
                                        .call_release = trace_call_release,
                                        .call_end = trace_call_end,
                                        .body_begin = begin_traced,
                                        .body_end = end_traced,
                                        .loop_begin = trace_loop_begin,
                                        .chunk_begin = trace_chunk_begin,
                                        .chunk_end = trace_chunk_end,
                                        .launch_begin = trace_launch_begin,
                                        .launch_end = trace_launch_end,
                                        .put_here = trace_put,
                                        .wait_begin = trace_wait_begin,
                                        .wait_end = trace_wait_end,
                                        .touch_begin = trace_wait_begin,
                                        .touch_end = trace_touch_end,
                                        .throttle_begin = trace_throttle_begin,
                                        .throttle_end = trace_throttle_end};

static int find_worker(void) {
    const Thread *thread = this_thread;
    if (thread && thread->worker) return thread->worker->index;
    return thread && thread->is_for_blocking ? TRACE_BLOCKING : TRACE_NO_WORKER;
}

/* ---- All of them ---- */

static void list_observers(void) {
    const Observer *const tools[] = {serial_is_on() ? &serial_observer : NULL,
                                     check_is_on() ? &check_observer : NULL,
                                     trace_is_on() ? &trace_observer : NULL, stats_observer()};
    observers_clear();
    for (size_t index = 0; index < sizeof tools / sizeof(Observer *); index++) {
        if (tools[index]) observers_add(tools[index]);
        if (tools[index] && tools[index]->body_begin) runtime.slow_paths |= SLOW_OBSERVED;
    }
}

Failure *tool_setup_start(void) {
    Failure *failure = check_configure();
    if (!failure) failure = serial_configure(check_is_on());
    if (!failure) failure = trace_start(worker_count(), find_worker);
    if (!failure) list_observers();
    return failure;
}

void tool_setup_forget_trace(void) {
    trace_forget_after_fork();
    list_observers();
}
