#include "scheduler/entry/wait.h"

#include "context/frame/refusal.h"
#include "scheduler/control/exit.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/exec/writeback.h"
#include "scheduler/pool/serial.h"
#include "scheduler/state/thread_status.h"
#include "scheduler/worker/external_thread.h"
#include "scheduler/worker/serial_nesting.h"
#include "scheduler/worker/wait_loop.h"

/* Waits nest until half of the stack is used, and each gets a new stack budget for inline tasks. */
static Call *help(Thread *thread, Run *run) {
    if (!thread_has_half_its_stack()) return NULL;
    if (serial_is_on()) {
        serial_help(thread);
        return NULL;
    }
    const uintptr_t floor = thread->stack_floor;
    run_mark_stack(thread);
    Call *resumption = wait_loop_run(thread, run);
    thread->stack_floor = floor;
    return resumption;
}

static Failure *wait_once(Thread *thread, Run *run) {
    Frame *frame = &run->frame;
    Task *children = frame->children;
    if (!children) return NULL;
    Call *resumption = NULL;
    if (thread->worker) {
        resumption = help(thread, run);
    } else if (external_thread_join(thread, frame)) {
        help(thread, run);
        external_thread_leave(thread);
    }
    Failure *failure;
    if (resumption || task_unfinished(children, frame->started)) {
        failure = blocked_threads_wait(thread, frame, resumption);
    } else {
        failure = children->failure;
        task_free(&thread->local, children);
    }
    frame->children = NULL;
    return failure;
}

Failure *wait_for_tasks(Thread *thread) {
    Run *run = run_current(thread);
    Frame *frame = &run->frame;
    const bool is_in_gear = frame->context.gear;
    if (refusal_is_unsafe_child) return refusal_find(NULL);
    if (is_in_gear && run->state.is_leaf) return NULL;
    if (runtime_is_exiting_here()) return frame->children ? runtime_refusal() : NULL;
    if (is_in_gear) {
        profile_learn(run->profile, PROFILE_WAITS);
        profile_learn(profile_of(frame->context.gear), PROFILE_WAITS);
    } else if (!thread->has_tasks && data_any_irregular()) {
        failure_release(runtime_enter(thread, &thread->has_tasks));
    }
    if (run->state.is_throttled) run_end_throttle(thread, run);
    OBSERVE(wait_begin, ());
    const bool was_waiting = thread->is_waiting;
    thread->is_waiting = true;
    Failure *failure = wait_once(thread, run);
    if ((is_in_gear || thread->has_tasks) && writeback_after_wait(thread))
        failure_add(&failure, wait_once(thread, run));
    thread->is_waiting = was_waiting;
    OBSERVE(wait_end, ());
    if (!is_in_gear) {
        failure_add(&frame->failure, failure);
        if (runtime.unclaimed_failure)
            failure_add(&frame->failure, atomic_exchange(&runtime.unclaimed_failure, NULL));
        failure = failure_take(&frame->failure);
    }
    if (failure) writeback_after_failure(thread, failure);
    if (!is_in_gear) runtime_leave(thread, &thread->has_tasks);
    if (!is_in_gear && reserve_is_low() && runtime.is_running) reserve_make_do();
    return failure;
}
