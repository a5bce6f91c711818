#include "scheduler/entry/thread_end.h"

#include "context/frame/refusal.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/state/run_state.h"
#include "trace/trace.h"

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
    thread_records_lock();
    runtime.caller_count -= thread->is_caller;
    thread->is_caller = false;
    thread_record_give(thread);
    thread_records_unlock();
}
