/* A Run is the state of a task's chain of gears while it runs on one thread: the frame of its current gear,
 * and the scheduler's own fields. It lives on the thread's stack. */
#ifndef GEARS_RUN_STATE_H
#define GEARS_RUN_STATE_H

#include "context/frame/handed_on.h"
#include "scheduler/state/profile.h"
#include "scheduler/state/thread.h"

enum {
    RUN_VALUE_BYTES = 128,
    NESTING_STACK_BYTES = 96 * 1024, /* for inline tasks, so that 256 KiB of stack is enough */
};

/* How a body ended. END: with no goto. BARE: a goto to a gear that only computes. SAME_HOLDS: to one that
 * takes the same holds. DIRECT: to one that the holds move to. CALL and JOIN: to one that needs a Call. */
typedef enum Step { STEP_END, STEP_BARE, STEP_SAME_HOLDS, STEP_DIRECT, STEP_CALL, STEP_JOIN } Step;
typedef enum Nesting { RUN_OUTERMOST, RUN_NESTED } Nesting;

/* All zeros is an inline task that has just borrowed its data gears. */
typedef struct RunState {
    Call *call;          /* NULL for a gear that was reached without one */
    uint16_t gotos;      /* direct ones, so far */
    uint16_t wait_picks; /* see wait_loop.c */
    uint8_t step;        /* a Step */
    bool is_outermost;   /* no task is suspended below it on the stack */
    bool is_leaf;        /* the indices of a loop, a meta gear or a host gear: it has no goto */
    bool is_loop;
    bool is_throttled; /* `throttle` is in use */
    bool needs_call;   /* its goto cannot be direct */
    bool is_traced;    /* a gear of this run has begun, with GEARS_TRACE on */
    bool is_apart;     /* see `earlier_children` */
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
    bool may_start;   /* a par goto can skip the checks on its starter */
    Throttle throttle;
    FloatMode outer_float_mode;
    uint64_t began_nanoseconds, outer_nested_nanoseconds; /* for GEARS_STATS */
    uint64_t turn_began;                                  /* see wait_loop.c */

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

/* The three extents of the loop that is running, or NULL if it is none. */
static inline const size_t *run_loop_extent(const Run *run) {
    const CallExtra *extra = run->state.is_leaf && run->state.call ? call_extra(run->state.call) : NULL;
    return extra && extra->iterates ? extra->extent : NULL;
}

ALWAYS_INLINE bool run_may_hand_on(const Run *run) { return !run->state.is_leaf || run->state.is_loop; }

/* The open Task that counts the tasks of the whole chain so far, or NULL. */
ALWAYS_INLINE Task *run_chain_children(const Run *run) {
    return run->state.is_apart ? run->earlier_children : run->frame.children;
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
    frame->first_spawn = gears_spawns.top;
    __builtin_memset((char *)run + offsetof(Frame, finish), 0,
                     offsetof(Run, profile) - offsetof(Frame, finish));
    thread->local.frame = frame;
}

/* Starts the stack budget for nested gears. */
ALWAYS_INLINE void run_mark_stack(Thread *thread) {
    thread->stack_floor =
        thread->is_for_blocking ? UINTPTR_MAX : (uintptr_t)__builtin_frame_address(0) - NESTING_STACK_BYTES;
}

ALWAYS_INLINE void run_leave(Thread *thread, Run *run) {
    thread->local.frame = run->frame.outer;
    if (LIKELY(!(run->state.restores_float_mode | run->frame.has_changed_flag))) return;
    if (run->frame.has_changed_flag) handed_on_leave(&thread->local, &run->frame);
    if (run->state.restores_float_mode) float_mode_ensure(run->outer_float_mode);
}

ALWAYS_INLINE bool run_has_stack(const Thread *thread) {
    return (uintptr_t)__builtin_frame_address(0) > thread->stack_floor;
}

ALWAYS_INLINE bool run_is_observed(void) { return runtime_takes_slow_path(SLOW_OBSERVED); }

/* Called when a throttled gear stops starting tasks. */
ALWAYS_INLINE void run_end_throttle(Thread *thread, Run *run) {
    if (run->throttle.limit && thread->worker)
        atomic_store_explicit(&thread->worker->closed_until, 0, memory_order_relaxed);
    run->state.is_throttled = false;
}

#endif
