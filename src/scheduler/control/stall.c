#include "scheduler/control/stall.h"

#include "context/data/poison.h"
#include "context/frame/leases.h"
#include "context/submit/named.h"
#include "context/task/rank_hooks.h"
#include "scheduler/control/exit.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/worker/blocked_threads.h"

#include <stdio.h>
#include <stdlib.h>

size_t stall_describe(Text *message) { return wait_report(message, blocked_threads_list()); }

Failure *stall_failure(size_t waiting, const char *lines) {
    return failure_new(GEARS_STALLED, NULL, "stalled: %zu %s, and nothing can wake %s%s", waiting,
                       waiting == 1 ? "task waits" : "tasks wait", waiting == 1 ? "it" : "them", lines);
}

typedef struct Cancelling {
    Local *local;
    Failure *failure;
    bool has_cancelled;
} Cancelling;

static void cancel(Call *call, void *argument) {
    Cancelling *cancelling = argument;
    CallExtra *extra = call_extra(call);
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        Data *data = call->claims[index].data;
        if (data) cancelling->has_cancelled |= poison_pending(cancelling->local, data, cancelling->failure);
    }
    if (!extra || !extra->keys || !keys_lacked(extra->keys, &(unsigned){0})) return;
    call_cancel(cancelling->local, call, failure_retain(cancelling->failure));
    cancelling->has_cancelled = true;
}

bool stall_cancel(Local *local, Failure *failure) {
    Cancelling cancelling = {local, failure, false};
    call_each_waiting(cancel, &cancelling);
    return cancelling.has_cancelled;
}

/* Nothing runs until the caller dispatches what has become ready. */
static void end_stall(Local *local) {
    if (leases_give_up(local)) return;
    char lines[WAIT_REPORT_BYTES] = "";
    const size_t waiting = stall_describe(&TEXT_IN(lines));
    Failure *failure = stall_failure(waiting, lines);
    /* A failure that has not propagated yet is the likeliest cause. */
    if (runtime.is_standalone) {
        fflush(stdout);
        failure_print_all_unhandled();
        runtime_exit(EXIT_FAILURE);
    }
    failure_print(failure);
    if (!stall_cancel(local, failure)) blocked_threads_abandon(local, failure);
    failure_release(failure);
}

/* A `__code main` program is always waiting, for main. */
static bool somebody_waits(void) { return runtime.is_main_running || blocked_threads_exist(); }

void stall_check(Thread *thread) {
    if (rank_hooks && rank_hooks->watches_for_stalls()) return;
    while (somebody_waits() && runtime_lock_unless_stopping()) {
        const bool is_stalled = !sleep_activity() && somebody_waits() && !runtime.is_stopping;
        if (is_stalled) {
            sleep_add_activity();
            end_stall(&thread->local);
            active_drain(thread);
        }
        runtime_unlock();
        if (!is_stalled || !sleep_end_activity_quietly()) return;
    }
}
