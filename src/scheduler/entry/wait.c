#include "scheduler/entry/wait.h"

#include "context/frame/refusal.h"
#include "scheduler/control/exit.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/entry/sharing.h"
#include "scheduler/exec/writeback.h"
#include "scheduler/pool/serial.h"
#include "scheduler/state/thread_status.h"
#include "scheduler/worker/external_thread.h"
#include "scheduler/worker/serial_nesting.h"
#include "scheduler/worker/wait_loop.h"

/* Waits nest until half of the stack is used, and each gets a new stack budget for inline tasks. */
static Call *help(Thread *thread, const Wait *wait) {
    if (!thread_has_half_its_stack()) return NULL;
    if (serial_is_on()) {
        serial_help(thread, wait);
        return NULL;
    }
    const uintptr_t floor = thread->stack_floor;
    run_mark_stack(thread);
    Call *resumption = wait_loop_run(thread, wait);
    thread->stack_floor = floor;
    return resumption;
}

ALWAYS_INLINE Failure *end_awaited(Thread *thread, Task *task) {
    Failure *failure = task->failure;
    task_free(&thread->local, task);
    return failure;
}

/* The awaited Task is gone afterwards. */
ALWAYS_INLINE Failure *await(Thread *thread, const Wait *wait) {
    Call *resumption = NULL;
    if (thread->worker) {
        resumption = help(thread, wait);
    } else if (external_thread_join(thread, wait)) {
        help(thread, wait);
        external_thread_leave(thread);
    }
    if (resumption || wait_is_unfinished(wait)) return blocked_threads_wait(thread, wait, resumption);
    return end_awaited(thread, wait->task);
}

static Failure *wait_once(Thread *thread, Run *run) {
    Frame *frame = &run->frame;
    if (!frame->children) return NULL;
    Failure *failure = await(thread, &(Wait){frame, frame->children, &frame->started, NULL});
    frame->children = NULL;
    return failure;
}

static void learn_that_it_waits(const Run *run) {
    profile_learn(run->profile, PROFILE_WAITS);
    profile_learn(profile_of(run->frame.context.gear), PROFILE_WAITS);
}

Failure *wait_for_tasks(Thread *thread) {
    Run *run = run_current(thread);
    Frame *frame = &run->frame;
    const bool is_in_gear = frame->context.gear;
    if (refusal_is_unsafe_child) return refusal_find(NULL);
    if (is_in_gear && !run_may_hand_on(run)) return NULL;
    if (runtime_is_exiting_here()) return frame->children ? runtime_refusal() : NULL;
    if (is_in_gear) {
        learn_that_it_waits(run);
    } else if (!thread->has_tasks && data_any_irregular()) {
        failure_release(runtime_enter(thread, &thread->has_tasks));
    }
    if (run->state.is_throttled) run_end_throttle(thread, run);
    OBSERVE(wait_begin, ());
    const bool was_waiting = thread->is_waiting;
    thread->is_waiting = true;
    Failure *failure = gears_spawns.top ? sharing_await_frame(thread) : NULL;
    failure_add(&failure, wait_once(thread, run));
    if ((is_in_gear || thread->has_tasks) && writeback_after_wait(thread))
        failure_add(&failure, wait_once(thread, run));
    thread->is_waiting = was_waiting;
    if (frame->has_handed_on) handed_on_forget(&thread->local, frame);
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

/* ---- For a touch ---- */

void wait_note_touch(Thread *thread) {
    const Run *run = run_current(thread);
    if (run->frame.context.gear && claims_may_await_later_tasks()) learn_that_it_waits(run);
}

/* An open Task, below the caller's children, that is to count one thing. */
static Task *open_awaited(Local *local) { return task_open(local, frame_children(local, local->frame)); }

Failure *wait_for_task(Thread *thread, Task *task, const Touch *touch) {
    static const int64_t one = 1;
    if (!task_unfinished(task, one)) return end_awaited(thread, task);
    if (refusal_is_unsafe_child) return refusal_find(touch->site);
    sharing_up_to(thread, gears_spawns.top);
    Run *run = run_current(thread);
    if (run->state.is_throttled) run_end_throttle(thread, run);
    OBSERVE(touch_begin, ());
    const bool was_waiting = thread->is_waiting;
    thread->is_waiting = true;
    Failure *failure = await(thread, &(Wait){&run->frame, task, &one, touch});
    thread->is_waiting = was_waiting;
    OBSERVE(touch_end, (touch->range, touch->is_write));
    return failure;
}

Failure *wait_for_event(Thread *thread, Event *event, const Touch *touch) {
    if (!event || event_has_fired(event)) return NULL;
    if (refusal_is_unsafe_child) return refusal_find(touch->site);
    Local *local = &thread->local;
    Task *task = open_awaited(local);
    Action *action = action_new(local, call_finish_awaited);
    action->argument = task;
    event_order(local, event, &action->event);
    event_signal(local, &action->event);
    return wait_for_task(thread, task, touch);
}

Failure *wait_for_fetch(Thread *thread, const Resolved *bytes, const Touch *touch) {
    if (refusal_is_unsafe_child) return refusal_find(touch->site);
    /* A thread whose loop has ended has left, though the loop's results may still be on a device. */
    const bool has_left = !thread->local.frame->outer && !thread->worker && !thread->has_tasks;
    if (has_left) failure_release(runtime_enter(thread, &thread->has_tasks));
    Task *task = open_awaited(&thread->local);
    writeback_start(thread, *bytes, touch->is_write, task);
    Failure *failure = wait_for_task(thread, task, touch);
    if (has_left) wait_leave_if_done(thread);
    return failure;
}

void wait_leave_if_done(Thread *thread) {
    Frame *frame = thread->local.frame;
    if (frame->outer || (gears_spawns.top && gears_spawns.top != thread->spawns.first) || !frame->children ||
        frame->started)
        return;
    task_free(&thread->local, frame->children);
    frame->children = NULL;
    runtime_leave(thread, &thread->has_tasks);
}
