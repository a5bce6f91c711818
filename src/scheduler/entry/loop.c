/* A loop that its starter waits for. The starter leads it, so that a short one never leaves the thread. */
#include "scheduler/entry/lifetimes.h"
#include "scheduler/entry/par_goto.h"
#include "scheduler/entry/wait.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial.h"
#include "scheduler/worker/dispatch.h"
#include "scheduler/worker/external_thread.h"

#include <errno.h>

static bool may_lead(const Thread *thread, const Call *call) {
    return call_place(call) <= GEARS_GPU && !serial_is_on() && thread_has_half_its_stack() &&
           (thread->worker || external_thread_may_lead(thread));
}

static void lead(Thread *thread, Call *call) {
    const bool is_external = !thread->worker;
    const uintptr_t floor = thread->stack_floor;
    run_mark_stack(thread);
    if (is_external) thread->borrow_worker = external_thread_borrow;
    dispatch_call(thread, call, RUN_NESTED);
    active_drain(thread);
    if (is_external) external_thread_end_loop(thread);
    thread->stack_floor = floor;
}

/* Its Task is below the starter's children without counting there, since the wait takes its failure. */
static Failure *run_loop(Thread *thread, const gears_request *request) {
    Local *local = &thread->local;
    Run *run = run_current(thread);
    PendingCall pending_call;
    Failure *failure = run->may_start ? NULL : par_goto_check_starter(thread, run, request);
    if (LIKELY(!failure)) failure = pending_call_make(local, request, TO_START, &pending_call);
    if (UNLIKELY(failure)) return failure;
    if (UNLIKELY(!atomic_load_explicit(&runtime.has_started_task, memory_order_relaxed)))
        runtime.has_started_task = true;
    Call *call = pending_call.call;
    Task *task = call->finish = task_open(local, frame_children(local, &run->frame));
    call->depth = run->frame.depth;
    OBSERVE(par_goto, (call, request, 0));
    pending_call_submit(local, pending_call);
    const bool leads = local->ready == call && may_lead(thread, call);
    if (leads) local->ready = call->next;
    active_drain(thread);
    if (leads) lead(thread, call);
    OBSERVE(par_goto_end, ());
    return wait_for_task(thread, task, &(Touch){request->site, false, NULL});
}

void gears_run_loop(const gears_request *request) {
    const int error = errno;
    Thread *thread = thread_current();
    Failure *failure = run_loop(thread, request);
    if (UNLIKELY(failure)) lifetimes_fail(thread, failure);
    wait_leave_if_done(thread);
    errno = error;
}

gears_place gears_own_place(void) { return call_place(run_current(thread_current())->state.call); }
