#include "scheduler/control/exit.h"

#include "base/tools.h"
#include "context/frame/refusal.h"
#include "context/task/rank_hooks.h"
#include "device/device.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/observers/stats.h"
#include "scheduler/pool/threads.h"
#include "scheduler/state/hooks.h"
#include "trace/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local bool is_exiting_here;
static _Thread_local bool is_in_exit_here;
static atomic_bool waits_in_exit; /* the C library may then block any other call of exit */

static void report_at_exit(bool may_stop) {
    static atomic_bool has_reported;
    if (atomic_exchange(&has_reported, true)) return;
    if (!runtime.is_forked) stats_print();
    /* Valgrind reports the memory of a thread that is still running as a leak. */
    if (may_stop && !is_exiting_here) runtime_stop_if_idle(this_thread);
    threads_detach();
    trace_finish();
}

/* ---- Waiting for tasks first ---- */

static void finish_tasks_in_exit(int status, void *unused) {
    (void)unused;
    waits_in_exit = is_in_exit_here = true;
    scheduler_hooks.wait_at_exit(status);
    waits_in_exit = false;
}

_Noreturn void runtime_exit_as_c_does(int status) {
    scheduler_hooks.wait_at_exit(status);
    if (waits_in_exit) runtime_exit(status);
    exit(status);
}

static void become_first_handler(void *unused) {
    if (runtime.is_running) on_exit(finish_tasks_in_exit, unused);
}

/* exit runs the destructors of its thread's locals before its handlers, and then the newest handler first. So
 * on the program's first thread the tasks finish before any handler or static destructor runs. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __cxa_thread_atexit_impl(void (*destructor)(void *object), void *object, void *library);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((constructor)) static void watch_first_thread(void) {
    __cxa_thread_atexit_impl(become_first_handler, NULL, &runtime);
}

/* ---- Ending ---- */

static void report_unwaited(const Frame *frame) {
    const int64_t unfinished = frame_unfinished(frame);
    if (unfinished)
        fprintf(stderr, "gears: the program is ending with %" PRId64 " of its tasks unfinished\n",
                unfinished);
    else if (frame->children && frame->children->failure)
        failure_print(frame->children->failure);
}

static void on_process_exit(int status, void *unused) {
    if (refusal_is_unsafe_child) return;
    finish_tasks_in_exit(status, unused);
    Thread *thread = this_thread;
    if (thread && !thread->is_internal && !runtime.is_stopping && !thread->local.frame->context.gear &&
        !thread->is_waiting)
        report_unwaited(thread->local.frame);
    report_at_exit(tools_watch_the_heap() && !(thread && thread->main));
}

/* A handler that is added during the exit runs next. */
void exit_watch(void) {
    static atomic_bool has_handler;
    if (!atomic_exchange(&has_handler, true))
        has_handler = !on_exit(on_process_exit, NULL);
    else if (is_in_exit_here && !waits_in_exit)
        on_exit(finish_tasks_in_exit, NULL);
}

_Noreturn void runtime_exit_with(Failure *failure) {
    /* The buffered output of an unsafe child is its parent's to write. */
    if (!refusal_is_unsafe_child) fflush(stdout);
    failure_print(failure);
    if (refusal_is_unsafe_child) _exit(EXIT_FAILURE);
    runtime_exit(EXIT_FAILURE);
}

_Noreturn void runtime_exit(int status) {
    static atomic_bool is_exiting;
    if (refusal_is_unsafe_child) exit(status);
    const bool is_again = is_exiting_here;
    is_exiting_here = true;
    if (atomic_exchange(&is_exiting, true) && !is_again)
        for (;;) pause();
    runtime.is_stopping = true;
    if ((!trace_finish() || runtime.has_orphans_failure) && !status) status = EXIT_FAILURE;
    if (rank_hooks) rank_hooks->exit(status);
    if (!is_again && !device_is_busy() && (!waits_in_exit || is_in_exit_here)) {
        device_await_preparation();
        exit(status);
    }
    /* The driver's exit handlers would run under a job that still uses it. */
    report_at_exit(false);
    fcloseall(); /* flushes as exit does, without waiting for a thread that is reading a stream */
    _exit(status);
}

bool runtime_is_exiting_here(void) { return is_exiting_here; }
