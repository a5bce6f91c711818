#include "scheduler/exec/run.h"

#include "base/memory.h"
#include "context/data/links.h"
#include "context/frame/leases.h"
#include "context/frame/refusal.h"
#include "context/frame/unwind.h"
#include "context/submit/closure.h"
#include "context/submit/named.h"
#include "scheduler/exec/writeback.h"
#include "scheduler/pool/sleep.h"

enum { MOST_BATCHED = 32, LONG_NEST = 16, UNTIMED_RUNS = 7, MOST_SPILL_BACKOFF = 256 };
#define QUEUED_TICKS TICKS_PER_MICROSECOND /* about what a queued task costs, from start to end */
/* A queued task finds its data in other cores' caches, which it would not inline. */
#define MISS_TICKS (TICKS_PER_MICROSECOND / 10)

/* Only a guarded gear can reach gears_wait_or_fail, or change the floating-point mode under its starter. */
static void call_stub_guarded(const gears_context *context) {
    Run *run = CONTAINER_OF(context, Run, frame.context);
    if (!run->state.restores_float_mode) run->outer_float_mode = float_mode_get();
    run->state.restores_float_mode = true;
    unwind_call_stub(context);
}

void run_gear_in_general(Run *run, const Profile *profile) {
    PrivateCopy copies[profile->reducer_count + 1];
    OBSERVE(body_begin, (&run->frame));
    run_between_copies(run, profile->reducers, copies, profile->reducer_count,
                       profile_traits(profile) & PROFILE_GUARDED ? call_stub_guarded : profile->call_body);
    OBSERVE(body_end, (&run->frame));
}

void run_flush_finished(Thread *thread) {
    const int64_t finished = thread->finished;
    thread->finished = 0;
    if (finished) task_count_down(&thread->local, thread->finished_in, finished);
}

/* Workers that finish siblings would contend for their parent's count, so each batches its decrements. It
 * flushes them before it idles or runs anything else; while it runs a sibling, the parent must wait
 * anyway. */
ALWAYS_INLINE void count_finished(Thread *thread, Task *finish, bool may_batch) {
    if (!may_batch || runtime_has_priorities()) {
        task_count_down(&thread->local, finish, 1);
        return;
    }
    if (thread->finished_in != finish) run_flush_finished(thread);
    thread->finished_in = finish;
    if (++thread->finished == MOST_BATCHED) run_flush_finished(thread);
}

/* An inline task is counted in its starter's Task only if it outlasts its par goto, or fails. */
static NEVER_INLINE Task *count_in_starter(Local *local, const Frame *frame) {
    Task *finish = frame_count_child(local, frame->outer);
    if (LIKELY(!frame->has_leases)) return finish;
    return leases_record(local, frame->request, run_chain_children(CONTAINER_OF(frame->outer, Run, frame)),
                         finish);
}

ALWAYS_INLINE Task *counted_in(Local *local, const Frame *frame) {
    return frame->finish ? frame->finish : count_in_starter(local, frame);
}

ALWAYS_INLINE void forget_finished_children(Local *local, Frame *frame) {
    Task *children = frame->children;
    if (!children || task_unfinished(children, frame->started) || children->failure) return;
    task_free(local, children);
    frame->children = NULL;
}

ALWAYS_INLINE void end_chain(Thread *thread, Frame *frame, bool may_batch) {
    Local *local = &thread->local;
    forget_finished_children(local, frame);
    Task *children = frame->children;
    if (children) {
        task_unlink(children);
        if (UNLIKELY(frame->failure)) task_add_failure(children, frame->failure);
        task_set_parent(local, children, counted_in(local, frame));
        task_close(local, children, frame->started);
    } else if (frame->finish || frame->failure) {
        Task *finish = counted_in(local, frame);
        if (UNLIKELY(frame->failure)) task_add_failure(finish, frame->failure);
        count_finished(thread, finish, may_batch);
    }
}

static void meet_join(Local *local, Task *children) {
    Call *call = children->subject;
    call_cancel(local, call, children->failure);
    children->failure = NULL;
    call_task_finished(local, call);
}

Call *run_joiner_of(const Task *task) { return task->on_finish == meet_join ? task->subject : NULL; }

static void hand_chain_on(Local *local, Run *run) {
    Frame *frame = &run->frame;
    Call *call = run->pending_call.call;
    forget_finished_children(local, frame);
    Task *children = frame->children;
    call->finish = counted_in(local, frame);
    call->depth = frame->depth;
    if (children) task_unlink(children);
    if (children && run->state.step == STEP_JOIN) {
        children->parent = NULL;
        children->on_finish = meet_join;
        children->subject = call;
        run->pending_call.waiting++;
        call_follow_task(call);
        task_close(local, children, frame->started);
    } else if (children) {
        children->parent = call->finish;
        children->started = frame->started;
        task_link(children);
        call->finish = children;
        call->flags |= CALL_HAS_CHILDREN;
    }
    pending_call_submit(local, run->pending_call);
}

ALWAYS_INLINE void free_call(Local *local, Call *call, Failure *failure) {
    if (UNLIKELY(call->gear->continuation_count))
        closures_release(local, call->gear, call_values(call), failure);
    if (UNLIKELY(call->flags & CALL_HAS_LINKS)) links_end(local, call_values(call), call->gear->values_size);
    call_free(local, call);
}

static NEVER_INLINE void end_failed_body(Local *local, Run *run) {
    Frame *frame = &run->frame;
    refusal_end_if_unsafe_child();
    if (run->state.step < STEP_CALL) return;
    /* An error in a cleanup that runs after the goto is too late to stop the goto. */
    task_add_failure(frame_children(local, frame), frame->failure);
    frame->failure = NULL;
}

void run_rest(Thread *thread, Run *run) {
    Local *local = &thread->local;
    Frame *frame = &run->frame;
    for (;;) {
        run_bare_step(run);
        if (UNLIKELY(frame->failure)) end_failed_body(local, run);
        const bool keeps_holds = run->state.step == STEP_SAME_HOLDS;
        if (keeps_holds)
            frame_end_made(local, frame, frame->failure);
        else
            frame_close_holds(local, frame, frame->failure);
        if (run->state.call) free_call(local, run->state.call, frame->failure);
        writeback_wraps(thread, frame);
        run->state.call = NULL;
        if (!keeps_holds && run->state.step != STEP_DIRECT) break;
        if (frame->children) OBSERVE(chain_goes_on, (local, frame));
        if (!keeps_holds) frame->holds = run_spare_holds(run);
        frame->hold_count = run->next_gear->data_count;
        frame->context = (gears_context){run->next_gear, run->views, run->values};
        frame->site = run->next_site;
        handed_on_note_goto(local);
        run->state.step = STEP_END;
        for (uint32_t index = 0; index < frame->hold_count; index++)
            run->views[index] = (gears_view){frame->holds[index].address, frame->holds[index].bytes};
        const Profile *profile = profile_peek(run->next_gear);
        run_gear(run, profile, profile_traits(profile));
    }
    run_leave(thread, run);
    if (UNLIKELY(run->state.is_throttled)) run_end_throttle(thread, run);
    if (run->state.step != STEP_END)
        hand_chain_on(local, run);
    else if (frame->finish || frame->children || frame->failure)
        end_chain(thread, frame, run->state.is_outermost && thread->worker);
}

static void take_over_task(Frame *frame, const Call *call) {
    const bool has_children = call->flags & CALL_HAS_CHILDREN;
    frame->finish = has_children ? call->finish->parent : call->finish;
    frame->children = has_children ? call->finish : NULL;
    frame->started = has_children ? call->finish->started : 0;
}

ALWAYS_INLINE void enter_call(Thread *thread, Run *run, Call *call, Hold *holds, gears_view *views) {
    run_enter(thread, run, call->gear, call->site, call_values(call));
    frame_take_claims(call, holds, views);
    run->frame.holds = holds;
    run->frame.context.data = views;
    run->frame.depth = call->depth;
    run->profile = profile_of(call->gear);
    run->state.call = call;
    run->may_start = false;
    run->outer_float_mode = float_mode_get();
    if (UNLIKELY(run->outer_float_mode != call_float_mode(call))) {
        run->state.restores_float_mode = true;
        float_mode_set(call_float_mode(call));
    }
    /* A worker with nothing suspended need not restore the mode, since each call sets its own. */
    if (run->frame.outer->outer || !thread->is_internal) run->state.restores_float_mode = true;
    if (!run->frame.outer->outer) run_mark_stack(thread);
}

void run_enter_call(Thread *thread, Run *run, Call *call, Hold *holds, gears_view *views) {
    enter_call(thread, run, call, holds, views);
}

static void rejoin_earlier_children(Local *local, Run *run) {
    Frame *frame = &run->frame;
    if (frame->children) {
        task_unlink(frame->children);
        frame->children->parent = run->earlier_children;
        run->earlier_started++;
        task_close(local, frame->children, frame->started);
    }
    frame->children = run->earlier_children;
    frame->started = run->earlier_started;
    run->state.is_apart = false;
}

/* gears_wait waits for the gear's own tasks, and not for those of the gears before it in the chain. */
static NEVER_INLINE void run_apart_from_children(Thread *thread, Run *run) {
    run->earlier_children = run->frame.children;
    run->earlier_started = run->frame.started;
    run->frame.children = NULL;
    run->state.is_apart = run->state.needs_call = true;
    run_gear(run, run->profile, profile_traits(run->profile));
    rejoin_earlier_children(&thread->local, run);
}

/* The data gears stay, since the program's exit handlers may read them. */
void run_prepare_last_wait(Thread *thread, Run *run) {
    Frame *frame = &run->frame;
    if (run->state.is_apart) rejoin_earlier_children(&thread->local, run);
    for (Hold *hold = frame->holds; hold < frame->holds + frame->hold_count; hold++) {
        if (hold->data) data_retain(hold->data);
        hold_close(&thread->local, frame, hold, NULL);
    }
    frame->hold_count = 0;
    handed_on_forget(&thread->local, frame);
}

/* One timed run, from which a gear's profile learns whether it is cheap. */
typedef struct Sample {
    uint64_t start; /* ticks; 0 if this run is not timed */
    uint64_t inline_before;
} Sample;

/* A gear that has always been expensive is timed only now and then. */
ALWAYS_INLINE Sample begin_body(Thread *thread, Run *run, Call *call, Nesting nesting) {
    const unsigned traits = profile_traits(run->profile);
    take_over_task(&run->frame, call);
    run->state.is_outermost = nesting == RUN_OUTERMOST;
    run->state.needs_call = traits & PROFILE_NEEDS_CALL || thread->is_for_blocking;
    run->may_start = traits & PROFILE_STARTS;
    const bool is_timed = traits & PROFILE_STARTS || profile_has_credit(run->profile) ||
                          ++thread->untimed_runs % UNTIMED_RUNS == 0;
    return (Sample){is_timed ? clock_ticks() : 0, thread->inline_count};
}

/* The commonest case of run_rest: a call's gear has ended with no goto, no children and no failure. */
ALWAYS_INLINE void end_leaf(Thread *thread, Run *run, Call *call) {
    frame_close_holds(&thread->local, &run->frame, NULL);
    free_call(&thread->local, call, NULL);
    run->state.call = NULL;
    writeback_wraps(thread, &run->frame);
    run_leave(thread, run);
    end_chain(thread, &run->frame, run->state.is_outermost && thread->worker);
}

ALWAYS_INLINE void end_body(Thread *thread, Run *run, Call *call, Sample sample) {
    Profile *profile = run->profile;
    const size_t data_count = call->gear->data_count;
    if (UNLIKELY(profile_traits(profile) & PROFILE_UNTRIED)) profile_forget(profile, PROFILE_UNTRIED);
    for (const Claim *claim = call->claims; claim < call->claims + data_count; claim++)
        if (claim->done) event_prefetch_edge(claim->done);
    /* Ending a task waits for other cores' cache lines, which is not part of the gear's cost. */
    const bool ends_here = run->state.step == STEP_END, has_queued = run->frame.children;
    const uint64_t body_end = sample.start && ends_here ? clock_ticks() : 0;
    if (LIKELY(ends_here && !has_queued && !run->frame.failure && !run->state.is_throttled))
        end_leaf(thread, run, call);
    else
        run_rest(thread, run);
    if (!sample.start) return;
    const uint64_t end = ends_here ? body_end : clock_ticks(),
                   nested = thread->inline_count - sample.inline_before;
    if (nested > LONG_NEST && thread->worker) worker_owes_fairness(thread->worker, end);
    if (profile_traits(profile) & PROFILE_STARTS)
        profile_note_recursion(profile, end - sample.start, 1 + nested, has_queued);
    else
        profile_note_run(profile, end - sample.start, data_count * MISS_TICKS);
}

ALWAYS_INLINE void run_body(Thread *thread, Run *run, Hold *holds, gears_view *views, Call *call,
                            Nesting nesting) {
    enter_call(thread, run, call, holds, views);
    const Sample sample = begin_body(thread, run, call, nesting);
    const unsigned traits = profile_traits(run->profile);
    if (UNLIKELY(traits & PROFILE_MAY_WAIT && run->frame.children))
        run_apart_from_children(thread, run);
    else
        run_gear(run, run->profile, traits);
    end_body(thread, run, call, sample);
}

static NEVER_INLINE void run_wide_body(Thread *thread, Run *run, Call *call, Nesting nesting) {
    SCRATCH_ARRAY(Hold, holds, call->gear->data_count);
    SCRATCH_ARRAY(gears_view, views, call->gear->data_count);
    run_body(thread, run, holds, views, call, nesting);
}

static NEVER_INLINE void end_spill(Worker *worker) {
    const int64_t count = worker->deque.own_bottom - worker->spill_from;
    if (count > 1 && worker->spills_upward) {
        deque_owner_reverse(&worker->deque, worker->spill_from);
        sleep_notify();
    }
    const int64_t rest = count < MOST_SPILL_BACKOFF ? count : MOST_SPILL_BACKOFF;
    worker->no_spill_until = clock_ticks() + (rest > 0 ? (uint64_t)rest * QUEUED_TICKS : 0);
}

ALWAYS_INLINE void reset_min_depth(Worker *worker) {
    if (!worker) return;
    if (UNLIKELY(worker->min_depth == SPILLING)) end_spill(worker);
    worker->min_depth = 1;
}

void run_chain(Thread *thread, Call *call, Nesting nesting) {
    reset_min_depth(thread->worker);
    Run run;
    if (LIKELY(call->gear->data_count <= RUN_HOLDS))
        run_body(thread, &run, run.holds[0], run.views, call, nesting);
    else
        run_wide_body(thread, &run, call, nesting);
    reset_min_depth(thread->worker);
}

void run_release_claims(Thread *thread, Call *call, Failure *failure) {
    OBSERVE(call_release, (call));
    SCRATCH_ARRAY(Hold, holds, call->gear->data_count);
    SCRATCH_ARRAY(gears_view, views, call->gear->data_count);
    Frame frame = {
        .holds = holds, .hold_count = call->gear->data_count, .first_made = thread->local.made_count};
    frame_take_claims(call, holds, views);
    frame_close_holds(&thread->local, &frame, failure);
}

void run_finish_call(Thread *thread, Call *call, Failure *failure) {
    Frame frame = {.outer = thread->local.frame, .failure = failure};
    OBSERVE(call_end, (call));
    take_over_task(&frame, call);
    free_call(&thread->local, call, failure);
    writeback_wraps(thread, &frame);
    end_chain(thread, &frame, false);
}
