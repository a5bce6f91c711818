#include "scheduler/control/report.h"

#include "scheduler/control/exit.h"
#include "scheduler/state/run_state.h"

/* For a start that is refused because of an error that has been reported already. */
static int repeat_error(Thread *thread, Failure *failure) {
    const int status = thread_note_error(thread, failure);
    failure_release(failure);
    return status;
}

int runtime_report(Thread *thread, Failure *failure, Notice notice) {
    const Frame *frame = thread->local.frame;
    if (failure == frame->failure) return repeat_error(thread, failure);
    if (runtime.is_standalone) runtime_exit_with(failure);
    if (notice == NOTICE_UNSEEN && !frame->context.gear) failure_print(failure);
    const int status = thread_note_error(thread, failure);
    if (frame->context.gear || notice == NOTICE_UNSEEN)
        run_fail(run_current(thread), failure);
    else
        failure_release(failure);
    return status;
}
