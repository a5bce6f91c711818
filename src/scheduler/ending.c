#include "scheduler/ending.h"

#include "base/tools.h"
#include "context/rank_hooks.h"
#include "context/refusal.h"
#include "device/device.h"
#include "scheduler/run.h"
#include "scheduler/stall.h"
#include "scheduler/stats.h"
#include "scheduler/thread.h"
#include "trace/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local bool is_exiting_here;

static void report_at_exit(bool may_stop) {
    static atomic_bool has_reported;
    if (atomic_exchange(&has_reported, true)) return;
    if (runtime_keeps_stats() && !runtime.is_forked) stats_print();
    /* Valgrind calls the memory of a thread that is still there a leak. */
    if (may_stop && !is_exiting_here) runtime_stop_if_idle(this_thread);
    threads_detach();
    trace_finish();
}

/* Not waiting here, since the tasks may use what main has just given up. */
static void on_process_exit(void) {
    if (refusal_is_stranded) return;
    Thread *thread = this_thread;
    if (thread && !thread->is_ours && !runtime.is_stopping && !thread->local.frame->context.gear)
        stall_report_unwaited(thread->local.frame);
    report_at_exit(tools_watch_the_heap() && !(thread && thread->main));
}

void ending_watch(void) {
    static bool has_handler;
    if (!has_handler) has_handler = !atexit(on_process_exit);
}

_Noreturn void runtime_exit(int status) {
    static atomic_bool is_exiting;
    if (refusal_is_stranded) exit(status);
    const bool is_again = is_exiting_here;
    is_exiting_here = true;
    if (atomic_exchange(&is_exiting, true) && !is_again)
        for (;;) pause();
    runtime.is_stopping = true;
    if (!trace_finish() && !status) status = EXIT_FAILURE;
    if (rank_hooks) rank_hooks->exit(status);
    if (!is_again && !device_is_busy()) {
        device_await_preparation();
        exit(status);
    }
    /* The driver's exit handlers would run under a job that still uses it. */
    report_at_exit(false);
    fcloseall(); /* flushes as exit does, without waiting for a thread that is reading a stream */
    _exit(status);
}

bool runtime_is_exiting_here(void) { return is_exiting_here; }

int thread_note_error(Thread *thread, const Failure *failure) {
    snprintf(thread->error, sizeof thread->error, "%s", failure->message);
    return (int)failure->status;
}

/* For a start that is refused because of an error that has been reported already. */
static int repeat_error(Thread *thread, Failure *failure) {
    const int status = thread_note_error(thread, failure);
    failure_release(failure);
    return status;
}

int runtime_report(Thread *thread, Failure *failure, Notice notice) {
    const Frame *frame = thread->local.frame;
    if (failure == frame->outcome.failure) return repeat_error(thread, failure);
    if (runtime.is_standalone || (notice == NOTICE_UNSEEN && !frame->context.gear)) failure_print(failure);
    /* What a stranded child has in its buffers is its parent's to write. */
    if (runtime.is_standalone && refusal_is_stranded) _exit(EXIT_FAILURE);
    if (runtime.is_standalone) runtime_exit(EXIT_FAILURE);
    const int status = thread_note_error(thread, failure);
    if (frame->context.gear || notice == NOTICE_UNSEEN)
        run_fail(run_current(thread), failure);
    else
        failure_release(failure);
    return status;
}
