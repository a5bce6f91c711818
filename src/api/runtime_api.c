/* The public calls about the runtime, tasks and failures. */
#include "gears.h"

#include "api/caller.h"
#include "context/frame/refusal.h"
#include "context/task/rank_hooks.h"
#include "device/device.h"
#include "scheduler/control/exit.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/control/report.h"
#include "scheduler/control/snapshot.h"
#include "scheduler/entry/lifetimes.h"
#include "scheduler/entry/thread_end.h"
#include "scheduler/entry/wait.h"
#include "scheduler/state/run_state.h"

/* For a failure that is reported only by the return value, and fails no task. */
static int return_status(Thread *thread, Failure *failure) {
    if (!failure) return GEARS_OK;
    const int status = thread_note_error(thread, failure);
    failure->is_handled = true;
    failure_release(failure);
    return status;
}

int gears_wait(void) {
    Thread *thread = caller();
    return return_status(thread, wait_for_tasks(thread));
}

int gears_wait_or_fail(void) {
    Thread *thread = caller();
    Failure *failure = wait_for_tasks(thread);
    if (!failure) return GEARS_OK;
    Run *run = run_current(thread);
    const int status = thread_note_error(thread, failure);
    if (run->frame.context.gear) {
        run_fail(run, failure);
        lifetimes_unwind(thread);
    } else {
        runtime_exit_with(failure);
    }
    return status;
}

int gears_wait_after_sync(void) {
    const Frame *frame = caller()->local.frame;
    return (frame->children && frame->started) || gears_has_handed_on() ? gears_wait_or_fail() : GEARS_OK;
}

void gears_c_exit(int status) { runtime_exit_as_c_does(status); }

int gears_shutdown(void) {
    Thread *thread = thread_current();
    if (refusal_is_unsafe_child) return return_status(thread, refusal_find(NULL));
    if (thread->local.frame->context.gear || runtime.is_main_running)
        return return_status(thread,
                             failure_new(GEARS_MISUSE, NULL, "gears_shutdown: a gear is still running"));
    thread_adopt_orphans(thread);
    const int status = gears_wait();
    const int left = rank_hooks ? return_status(thread, rank_hooks->leave_job()) : 0;
    const int stopped = return_status(thread, runtime_shutdown(thread));
    return stopped ? stopped : left ? left : status;
}

void gears_exit(int status) { runtime_exit(status); }

void gears_print_wait_list(void) { snapshot_print(); }

const char *gears_error(void) { return thread_current()->error; }

int gears_set_workers(int count) { return return_status(thread_current(), runtime_set_workers(count)); }

int gears_worker_count(void) {
    return return_status(thread_current(), runtime_configure()) ? -1 : worker_count();
}

int gears_current_worker(void) {
    return this_thread && this_thread->worker ? this_thread->worker->index : -1;
}

gears_place gears_worker(size_t number) {
    const int count = gears_worker_count();
    return PLACE_FIRST_WORKER + (count > 0 ? (int)(number % (size_t)count) : 0);
}

const char *gears_device_name(void) {
    Thread *thread = caller();
    if (return_status(thread, refusal_of_call(NULL))) return NULL;
    return device_start(thread->error, sizeof thread->error);
}

void gears_supplier_begin(void) {
    Thread *thread = thread_current();
    Failure *failure =
        thread->is_internal || thread->worker ? NULL : runtime_enter(thread, &thread->is_declared);
    if (failure) runtime_report(thread, failure, NOTICE_UNSEEN);
}

void gears_supplier_end(void) {
    Thread *thread = thread_current();
    runtime_leave(thread, &thread->is_declared);
}

size_t *gears_index_storage(void) { return thread_current()->index; }

size_t gears_index(int dimension) {
    return dimension >= 0 && dimension < 3 ? thread_current()->index[dimension] : 0;
}

void gears_fail(const char *format, ...) {
    Run *run = run_current(thread_current());
    const gears_gear *gear = run->frame.context.gear;
    va_list arguments;
    va_start(arguments, format);
    Failure *failure =
        failure_from(GEARS_FAILED, run->frame.site, gear ? gear->name : NULL, format, arguments);
    va_end(arguments);
    run_fail(run, failure);
}

const char *gears_failure(void) {
    const Run *run = run_current(thread_current());
    const CallExtra *extra = run->frame.context.gear && run->state.call ? call_extra(run->state.call) : NULL;
    return extra && extra->handles ? extra->handles->reason : NULL;
}

void gears_set_meta(const gears_gear *gear) {
    runtime.meta = gear == &gears_no_gear ? NULL : gear;
    if (runtime.meta)
        runtime.slow_paths |= SLOW_META;
    else
        runtime.slow_paths &= ~(unsigned)SLOW_META;
}
