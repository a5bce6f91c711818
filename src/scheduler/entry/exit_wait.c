#include "scheduler/entry/exit_wait.h"

#include "context/frame/refusal.h"
#include "scheduler/control/exit.h"
#include "scheduler/entry/thread_end.h"
#include "scheduler/entry/wait.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"

#include <stdlib.h>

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
    active_drain(thread);
    thread_adopt_orphans(thread);
    Failure *failure = wait_for_tasks(thread);
    if (failure) runtime_exit_with(failure);
    if (runtime.has_orphans_failure) runtime_exit(EXIT_FAILURE);
}
