#include "scheduler/entry/fork.h"

#include "context/frame/refusal.h"
#include "context/task/rank_hooks.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/exec/cost_model.h"
#include "scheduler/observers/tool_setup.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/blocking_pool.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/pool/thread_pool.h"
#include "scheduler/pool/threads.h"
#include "scheduler/state/run_state.h"
#include "scheduler/worker/blocked_threads.h"

#include <pthread.h>
#include <unistd.h>

/* From before a fork to after it. Several threads may fork at once. */
static _Thread_local bool has_runtime_lock, is_quiet;

static bool has_no_tasks(const Thread *thread) {
    if (!thread) return !runtime.is_main_running;
    const Frame *frame = thread->local.frame;
    if (!frame->context.gear) return !runtime.is_main_running && !frame->children;
    const bool is_main = runtime.is_main_running && frame->finish == runtime.main_task && thread->worker;
    return is_main && !frame_unfinished(frame);
}

static bool is_supplier(const Thread *thread) { return thread && (thread->has_tasks || thread->is_declared); }

static bool is_alone(const Thread *thread) {
    return runtime.caller_count == (thread && thread->is_caller) &&
           runtime.supplier_count == is_supplier(thread) && !runtime.orphan_count && !blocked_threads_exist();
}

static bool await_sleepers(const Thread *thread) {
    const Worker *worker = thread ? thread->worker : NULL;
    const size_t own_activity = (size_t)is_supplier(thread) + (worker != NULL);
    return sleep_await_quiet(own_activity) && !(worker && active_has_work(worker));
}

static void prepare(void) {
    const Thread *thread = this_thread;
    has_runtime_lock = runtime_lock_unless_stopping();
    is_quiet = has_runtime_lock && !refusal_is_unsafe_child && !rank_hooks && has_no_tasks(thread) &&
               is_alone(thread) && await_sleepers(thread);
    thread_records_lock();
    is_quiet = is_quiet && is_alone(thread);
    failure_lock();
    reserve_lock();
}

static void unlock(void) {
    reserve_unlock();
    failure_unlock();
    thread_records_unlock();
    if (has_runtime_lock) runtime_unlock();
}

static void resume_in_child(Thread *thread) {
    blocking_pool_forget();
    blocked_threads_forget();
    serial_forget();
    runtime.has_lost_main_thread |= thread && thread->main;
    if (thread) thread->id = gettid();
    if (thread) thread_set_worker(thread, thread->worker);
    /* Its next task then calls thread_pool_ensure again. */
    if (thread) runtime_leave(thread, &thread->has_tasks);
}

/* Each running gear fails, so that it reaches refusal_end_if_unsafe_child. */
static void mark_unsafe(Thread *thread) {
    refusal_is_unsafe_child = true;
    runtime.slow_paths |= SLOW_ALWAYS_QUEUE;
    if (!thread) return;
    thread->has_tasks = thread->is_declared = thread->own_run->may_start = false;
    for (Frame *frame = thread->local.frame; frame->outer; frame = frame->outer)
        if (!frame->failure) frame->failure = refusal_find(frame->site);
}

static void begin_child(void) {
    Thread *thread = this_thread;
    unlock();
    runtime.is_forked = true;
    runtime.has_orphans_failure = false;
    tool_setup_forget_trace();
    cost_model_reset_lock();
    threads_forget();
    if (!is_quiet) {
        mark_unsafe(thread);
        return;
    }
    thread_records_forget();
    thread_pool_forget(thread && thread->worker);
    resume_in_child(thread);
}

void fork_watch(void) { pthread_atfork(prepare, unlock, begin_child); }
