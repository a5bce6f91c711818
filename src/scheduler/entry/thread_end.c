#include "scheduler/entry/thread_end.h"

#include "context/frame/refusal.h"
#include "scheduler/control/exit.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/entry/sharing.h"
#include "scheduler/entry/wait.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"
#include "trace/trace.h"

#include <stdlib.h>

/* Counted down when no orphan is left. Guarded by the lock of the threads' records. */
static Task *waiting_for_orphans;

/* No thread is left to return a failure to, so it is printed. */
static void end_orphans(Local *local, Task *task) {
    Failure *failure = failure_take(&task->failure);
    if (failure) failure_print(failure);
    runtime.has_orphans_failure |= failure != NULL;
    failure_release(failure);
    thread_records_lock();
    Task *adopter = --runtime.orphan_count ? NULL : waiting_for_orphans;
    if (adopter) waiting_for_orphans = NULL;
    thread_records_unlock();
    task_count_down(local, adopter, 1);
}

void thread_adopt_orphans(Thread *thread) {
    if (!runtime.orphan_count) return;
    if (!thread->is_internal && !thread->has_tasks)
        failure_release(runtime_enter(thread, &thread->has_tasks));
    thread_records_lock();
    if (runtime.orphan_count && !waiting_for_orphans)
        waiting_for_orphans = frame_count_child(&thread->local, thread->local.frame);
    thread_records_unlock();
}

void thread_end(void *record) {
    if (refusal_is_unsafe_child) return;
    Thread *thread = record;
    Frame *frame = &thread->own_run->frame;
    trace_thread_end();
    OBSERVE(thread_end, ());
    handed_on_forget(&thread->local, frame);
    if (frame->children) {
        runtime.orphan_count++;
        frame->children->on_finish = end_orphans;
        task_close(&thread->local, frame->children, frame->started);
    }
    if (frame->failure && frame->failure->is_printed) runtime.has_orphans_failure = true;
    failure_release(frame->failure);
    runtime_leave(thread, &thread->has_tasks);
    runtime_leave(thread, &thread->is_declared);
    this_thread = NULL;
    gears_spawns = (gears_spawn_stack){0};
    thread_records_lock();
    runtime.caller_count -= thread->is_caller;
    thread->is_caller = false;
    thread_record_give(thread);
    thread_records_unlock();
}

/* ---- exit ---- */

/* A handler runs with its own signal blocked. It may have interrupted the runtime, so it cannot wait. */
static bool is_in_signal_handler(const Thread *thread) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigismember(&blocked, number) == 1 && !sigismember(&thread->usual_signal_mask, number) &&
            !sigaction(number, NULL, &action) && action.sa_handler != SIG_IGN)
            return action.sa_handler != SIG_DFL || action.sa_flags & SA_RESETHAND;
    }
    return false;
}

static bool waits_at_exit(const Thread *thread) {
    const Frame *frame = thread->local.frame;
    if (thread->is_waiting) return false;
    const bool is_main = frame->finish && frame->finish == runtime.main_task;
    return (frame->context.gear ? is_main : !thread->is_internal) && !is_in_signal_handler(thread);
}

void exit_wait(int status) {
    if (status & 0xff || refusal_is_unsafe_child) return;
    Thread *thread = thread_current();
    if (runtime.is_running && (runtime.is_stopping || !waits_at_exit(thread))) return;
    Run *run = run_current(thread);
    if (run->frame.context.gear) run_prepare_last_wait(thread, run);
    sharing_abandon_recursions(thread);
    active_drain(thread);
    thread_adopt_orphans(thread);
    Failure *failure = wait_for_tasks(thread);
    if (failure) runtime_exit_with(failure);
    if (runtime.has_orphans_failure) runtime_exit(EXIT_FAILURE);
}
