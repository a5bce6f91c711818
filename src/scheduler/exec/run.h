/* Running a task's chain of gears on this thread, from stub to stub, in constant stack. */
#ifndef GEARS_RUN_H
#define GEARS_RUN_H

#include "scheduler/observers/stats.h"
#include "scheduler/state/profile.h"
#include "scheduler/state/runtime.h"
#include "trace/trace.h"

#include <setjmp.h>

enum {
    RUN_HOLDS = 8,
    RUN_VALUE_BYTES = 128,
    NESTING_STACK_BYTES = 96 * 1024, /* for tasks run at their par goto, so that 256 KiB of stack is enough */
};

#define SPILLING INT64_MAX /* as a worker's stock */

/* How a body ended: with no goto; or with one to a gear that only computes, that takes the very same holds,
 * that the holds move to, or that has a call. */
typedef enum Step { STEP_END, STEP_BARE, STEP_SAME_HOLDS, STEP_DIRECT, STEP_CALL, STEP_JOIN } Step;
typedef enum Nesting { RUN_OUTERMOST, RUN_NESTED } Nesting;

/* All zeros is a task that has just been lent its data gears. */
typedef struct RunState {
    Call *call;          /* NULL for a gear that was reached without one */
    uint16_t gotos;      /* direct ones, so far */
    uint16_t wait_picks; /* see wait_loop.c */
    uint8_t step;        /* a Step */
    bool is_outermost;   /* nothing is suspended under it */
    bool is_leaf;        /* an index of a loop, or a meta gear: it may not hand anything on */
    bool is_throttled;   /* `throttle` is in use */
    bool needs_call;     /* its goto cannot be direct */
    bool is_traced;      /* a gear of this run has begun, with GEARS_TRACE on */
    bool is_apart;       /* see `earlier_children` */
    bool can_unwind;     /* `unwind` is set */
    bool restores_float_mode;
} RunState;

/* See throttle.h. */
typedef struct Throttle {
    uint32_t until_check, drain_interval, limit;
    bool has_expensive_child;
    uint64_t last_check_ticks;
    int64_t finished_when_given_up; /* 1 + the children that had finished then, or 0 */
} Throttle;

struct Run {
    Frame frame;
    RunState state;
    Profile *profile; /* of the chain's first gear here */
    bool may_start;   /* a par goto need not check who its starter is */
    Throttle throttle;
    FloatMode outer_float_mode;
    jmp_buf *unwind;     /* ends the running body */
    uint64_t turn_began; /* see wait_loop.c */

    /* The next gear, if it is reached directly: the holds move to the other half of `holds`. */
    const gears_gear *next_gear;
    const gears_site *next_site;
    PendingCall pending_call;
    Task *earlier_children; /* if `is_apart`: those of the gears before it in the chain */
    int64_t earlier_started;
    PrivateCopy only_copy; /* for a gear with one reducer */
    gears_view views[RUN_HOLDS];
    gears_view bare_views[RUN_HOLDS];
    Hold holds[2][RUN_HOLDS];
    char values[RUN_VALUE_BYTES];
};

ALWAYS_INLINE Run *run_current(const Thread *thread) { return CONTAINER_OF(thread->local.frame, Run, frame); }

/* A run that has failed starts nothing more, since a later task might read what a refused one should have
 * written. Takes over the reference. */
static inline void run_fail(Run *run, Failure *failure) {
    run->may_start = false;
    failure_add(&run->frame.failure, failure);
}

ALWAYS_INLINE Hold *run_spare_holds(Run *run) {
    return run->frame.holds == run->holds[0] ? run->holds[1] : run->holds[0];
}

/* Makes `run` the thread's frame. The caller fills the holds and the views. */
ALWAYS_INLINE void run_enter(Thread *thread, Run *run, const gears_gear *gear, const gears_site *site,
                             const void *values) {
    Frame *frame = &run->frame, *outer = thread->local.frame;
    frame->context = (gears_context){gear, run->views, values};
    frame->site = site;
    frame->outer = outer;
    frame->holds = run->holds[0];
    frame->hold_count = gear->data_count;
    frame->first_made = thread->local.made_count;
    __builtin_memset((char *)run + offsetof(Frame, finish), 0,
                     offsetof(Run, profile) - offsetof(Frame, finish));
    thread->local.frame = frame;
}

/* Starts the budget of stack for gears that run within others. */
ALWAYS_INLINE void run_mark_stack(Thread *thread) {
    thread->stack_floor =
        thread->is_for_blocking ? UINTPTR_MAX : (uintptr_t)__builtin_frame_address(0) - NESTING_STACK_BYTES;
}

/* The same for a ready call. `holds` and `views` have room for its data parameters. */
void run_enter_call(Thread *thread, Run *run, Call *call, Hold *holds, gears_view *views);

ALWAYS_INLINE void run_leave(Thread *thread, const Run *run) {
    thread->local.frame = run->frame.outer;
    if (UNLIKELY(run->state.restores_float_mode)) float_mode_ensure(run->outer_float_mode);
}

ALWAYS_INLINE bool run_has_stack(const Thread *thread) {
    return (uintptr_t)__builtin_frame_address(0) > thread->stack_floor;
}

/* These must see every body, so with any of them each gear has a frame. */
enum { SLOW_OBSERVING = SLOW_STATS | SLOW_TRACE };

ALWAYS_INLINE bool run_is_observed(void) {
    return UNLIKELY(atomic_load_explicit(&runtime.slow_paths, memory_order_relaxed) & SLOW_OBSERVING);
}

void run_stub_guarded(Thread *thread, Run *run);

ALWAYS_INLINE void run_stub(Thread *thread, Run *run) {
    const gears_gear *gear = run->frame.context.gear;
    if (run_is_observed() || UNLIKELY(gear->traits & (GEARS_GEAR_WAITS | GEARS_GEAR_CALLS_UNKNOWN)))
        run_stub_guarded(thread, run);
    else
        gear->stub(&run->frame.context);
}

ALWAYS_INLINE void run_stub_between_copies(Thread *thread, Run *run, const Reducer *reducers,
                                           PrivateCopy *copies, unsigned count) {
    for (unsigned at = 0; at < count; at++) reduce_begin(&run->frame, &reducers[at], &copies[at]);
    if (LIKELY(!run->frame.failure))
        run_stub(thread, run);
    else if (run->state.call && trace_is_on())
        trace_call_end(run->state.call);
    for (unsigned at = 0; at < count; at++) reduce_end(&run->frame, &reducers[at], &copies[at]);
}

void run_reducing_stub(Thread *thread, Run *run, const Profile *profile);

ALWAYS_INLINE void run_gear(Thread *thread, Run *run, const Profile *profile, unsigned traits) {
    if (!(traits & PROFILE_REDUCES)) {
        run_stub(thread, run);
    } else if (profile->reducer_count == 1) {
        run_stub_between_copies(thread, run, profile->reducers, &run->only_copy, 1);
    } else {
        run_reducing_stub(thread, run, profile);
    }
}

/* If the body ended with a goto to a gear that only computes, and that can run on its holds, runs it. */
ALWAYS_INLINE void run_bare_step(Run *run) {
    if (run->state.step != STEP_BARE) return;
    run->state.step = STEP_END;
    run->next_gear->stub(&(gears_context){run->next_gear, run->bare_views, run->values});
}

/* After the first stub: follows the chain while it can go on here, ends or queues it, and leaves `run`. */
void run_rest(Thread *thread, Run *run);

/* Takes a ready call wherever it must go: here, a loop, the device, or straight to its end. What becomes
 * ready is left in thread->local.ready. */
void run_call(Thread *thread, Call *call, Nesting nesting);

/* Whether a call may run on top of a suspended gear. */
ALWAYS_INLINE bool run_may_nest(const Call *call) {
    return !(profile_traits(profile_of(call->gear)) & PROFILE_WAITS);
}

/* The two halves of the end of a call that has no goto. The second takes over the failure. */
void run_release_claims(Thread *thread, Call *call, Failure *failure);
void run_finish_call(Thread *thread, Call *call, Failure *failure);

ALWAYS_INLINE void run_conclude(Thread *thread, Call *call, Failure *failure) {
    run_release_claims(thread, call, failure);
    run_finish_call(thread, call, failure);
}

void run_flush_finished(Thread *thread);

/* For a run that is ending the process from its body: ends its claims, and makes the children of the whole
 * chain its own, so that gears_wait covers them. */
void run_prepare_last_wait(Thread *thread, Run *run);

/* The call whose join goto waits for these children, or NULL. */
Call *run_joiner_of(const Task *task);

/* For trace_start. */
int run_find_worker(void);

#endif
