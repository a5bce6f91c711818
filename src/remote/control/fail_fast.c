#include "remote/control/fail_fast.h"

#include "remote/control/progress.h"
#include "remote/protocol/rpc_server.h"
#include "remote/wire/transport.h"
#include "scheduler/exec/run.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t walking = PTHREAD_MUTEX_INITIALIZER;
static void (*on_main_finished)(Local *local, Task *task);

/* ---- Walking up the tree of Tasks ---- */

/* A stall is found by all the ranks together, and an unhandled cause goes up by itself. */
static bool needs_handler(const Failure *failure) {
    return failure && failure->status != GEARS_STALLED &&
           (!failure->cause || failure_is_handled(failure->cause));
}

/* Its address would not do, since other Tasks reuse that once main has finished. */
static bool is_main(const Task *task) { return task->on_finish == on_main_finished; }

static Task *next_upward(const Task *task) {
    const Call *joiner = run_joiner_of(task);
    return joiner ? joiner->finish : task->parent;
}

/* Gives the last Task on the way up, if this is the first copy to get there. */
static const Task *walk(Task *task, Failure *failure) {
    for (Task *next; task; task = next) {
        failure_add(&task->failure, failure_retain(failure));
        if (atomic_fetch_or(&task->fail_fast_flags, TASK_HAS_EARLY_FAILURE)) return NULL;
        next = is_main(task) ? NULL : next_upward(task);
        if (!next) return task;
    }
    return NULL;
}

static void ask_for_exit(DeferredOp *deferred) {
    (void)deferred;
    progress_exit_soon(EXIT_FAILURE, EXIT_OWN);
}

static void end_job(Failure *failure) {
    static DeferredOp deferred;
    fflush(stdout);
    failure_print(failure);
    transport_defer(&deferred, ask_for_exit);
}

static void warn(Task *task, Failure *failure) {
    if (!needs_handler(failure)) return;
    pthread_mutex_lock(&walking);
    const Task *last = walk(task, failure);
    pthread_mutex_unlock(&walking);
    if (!last) return;
    if (is_main(last))
        end_job(failure);
    else
        rpc_server_send_fail_fast(last, failure);
}

/* ---- The owners of open Tasks ---- */

static bool is_linked(const Task *task) {
    return !(atomic_load_explicit(&task->fail_fast_flags, memory_order_relaxed) & TASK_IS_UNLINKED);
}

static void unlink_task(Task *task) {
    if (!is_linked(task) ||
        !(atomic_fetch_or(&task->fail_fast_flags, TASK_IS_UNLINKED) & TASK_HAS_EARLY_FAILURE))
        return;
    pthread_mutex_lock(&walking);
    pthread_mutex_unlock(&walking);
}

static void link_task(Task *task) {
    if (!(atomic_fetch_and(&task->fail_fast_flags, (uint8_t)~TASK_IS_UNLINKED) & TASK_HAS_EARLY_FAILURE))
        return;
    failure_lock();
    Failure *failure = failure_retain(task->failure);
    failure_unlock();
    warn(next_upward(task), failure);
    failure_release(failure);
}

static void start_child(Local *local, Frame *frame);

/* A task that runs in place at its par goto is not counted yet. But its starter is suspended, so the
 * starter's Tasks do not change. */
static void link_children(Local *local, Frame *frame) {
    if (is_linked(frame->children)) return;
    frame->children->parent = frame->finish ? frame->finish : frame_children(local, frame->outer);
    if (!frame->finish) start_child(local, frame->outer);
    link_task(frame->children);
}

/* If the gear's file shows no par goto in it, a library started the child, and may wait for it. */
static bool cannot_wait(const Frame *frame) {
    const unsigned telling = GEARS_GEAR_STARTS | GEARS_GEAR_WAITS | GEARS_GEAR_CALLS_UNKNOWN;
    const gears_gear *gear = frame->context.gear;
    return gear && (gear->traits & telling) == GEARS_GEAR_STARTS &&
           !CONTAINER_OF(frame, Run, frame)->state.is_leaf;
}

static void start_child(Local *local, Frame *frame) {
    if (cannot_wait(frame))
        link_children(local, frame);
    else
        unlink_task(frame->children);
}

/* A Task with an `on_finish` is never bypassed on the way to its parent. */
static void do_nothing(Local *local, Task *task) { (void)local, (void)task; }

static void hold_back(Local *local, Call *call) {
    call->finish = task_new(local, call->finish, do_nothing, NULL);
    atomic_init(&call->finish->fail_fast_flags, TASK_IS_UNLINKED);
}

void fail_fast_start(const Task *main) {
    static const Observer observer = {.task_fails = warn,
                                      .task_unlink = unlink_task,
                                      .task_link = link_task,
                                      .child_counted = start_child,
                                      .chain_goes_on = link_children,
                                      .finally_carries_failure = hold_back};
    on_main_finished = main->on_finish;
    observers_add(&observer);
}
