/* Running `__code main`, on the thread that becomes worker 0. */
#include "gears.h"

#include "context/task/rank_hooks.h"
#include "scheduler/control/exit.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/entry/par_goto.h"
#include "scheduler/entry/wait.h"
#include "scheduler/pool/active.h"
#include "scheduler/worker/dispatch.h"
#include "scheduler/worker/worker.h"
#include "trace/trace.h"

#include <stdio.h>
#include <stdlib.h>

/* Takes over the failure. */
static int exit_status_of(Failure *failure) {
    if (!failure) return EXIT_SUCCESS;
    fflush(stdout);
    failure_print(failure);
    failure_release(failure);
    return EXIT_FAILURE;
}

static void on_main_finished(Local *local, Task *task) {
    (void)local;
    Failure *failure = failure_take(&task->failure);
    if (runtime.has_lost_main_thread) runtime_exit(exit_status_of(failure));
    *(Failure **)task->subject = failure;
    runtime.is_main_running = false;
    workers_stop();
}

static Failure *serve_main(Thread *thread, const gears_request *request) {
    PendingCall pending_call;
    Failure *failure = pending_call_make(&thread->local, request, TO_START, &pending_call);
    if (failure) return failure;
    pending_call.call->finish = task_new(&thread->local, NULL, on_main_finished, (void *)&failure);
    if (rank_hooks)
        pending_call.call->finish = rank_hooks->adopt_main(&thread->local, pending_call.call->finish);
    runtime.main_task = pending_call.call->finish;
    runtime.is_main_running = true;
    dispatch_call(thread, pending_call.call, RUN_OUTERMOST);
    active_drain(thread);
    worker_serve(thread);
    /* Another thread may be in gears_exit. This call then blocks, so that thread sets the status. */
    if (runtime.is_main_running) runtime_exit(EXIT_FAILURE);
    return failure;
}

int gears_run_main(const gears_request *request) {
    Thread *thread = thread_current();
    gears_task name = 0;
    Failure *failure = rank_hooks ? rank_hooks->join_job() : NULL;
    if (!failure) failure = runtime_start_as_worker(thread);
    if (!failure && thread->worker) {
        failure = serve_main(thread, request);
        if (!trace_finish() && !failure) return EXIT_FAILURE;
    } else if (!failure) {
        failure = par_goto(thread, request, &name);
        if (!failure) failure = wait_for_tasks(thread);
    }
    return exit_status_of(failure);
}
