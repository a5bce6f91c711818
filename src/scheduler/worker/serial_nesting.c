#include "scheduler/worker/serial_nesting.h"

#include "device/device.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial.h"
#include "scheduler/worker/dispatch.h"

enum { MOST_AT_RANDOM = 4, MOST_AHEAD = 4096 };

static bool may_run_anywhere(const Call *call) { return call_place(call) <= GEARS_GPU; }

static bool descends(const Call *call, const Frame *frame) {
    Ancestor ancestor = ancestor_at(frame->children);
    return may_run_anywhere(call) && task_descends(call->finish, &ancestor);
}

static bool suits_waiter(const Call *call, const void *argument) {
    const Wait *wait = argument;
    return descends(call, wait->frame) && wait_may_nest(wait, call);
}

static bool suits_starter(const Call *call, const void *argument) {
    const Thread *thread = argument;
    return descends(call, thread->local.frame) && run_may_nest(call) &&
           (thread->worker || call->finish == thread->local.frame->children);
}

static bool run_one(Thread *thread, SerialFilter *filter, const void *argument) {
    Call *call = serial_take(filter, argument);
    if (!call) return false;
    dispatch_call(thread, call, RUN_NESTED);
    active_drain(thread);
    while (!device_is_quiet()) clock_nap(20);
    return true;
}

static void run_at_random(Thread *thread) {
    for (int runs = 0; runs < MOST_AT_RANDOM; runs++)
        if (!serial_runs_one_now() || !run_one(thread, suits_starter, thread)) return;
}

static void catch_up(Thread *thread) {
    for (int runs = 0; runs < 4 * MOST_AHEAD; runs++)
        if (!frame_unfinished(thread->local.frame) || !run_one(thread, suits_starter, thread)) return;
}

void serial_after_start(void) {
    Thread *thread = this_thread;
    if (!run_has_stack(thread)) return;
    run_at_random(thread);
    if (thread->local.frame->started % MOST_AHEAD == 0) catch_up(thread);
}

void serial_help(Thread *thread, const Wait *wait) {
    while (wait_is_unfinished(wait) && run_one(thread, suits_waiter, wait)) {
    }
}
