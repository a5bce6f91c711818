#include "scheduler/worker/worker.h"

#include "base/clock.h"
#include "context/task/rank_hooks.h"
#include "device/device.h"
#include "scheduler/exec/iterate.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/worker/dispatch.h"
#include "scheduler/worker/external_thread.h"

#include <string.h>

#define SEARCH_AFTER (5 * TICKS_PER_MICROSECOND) /* short gaps need not touch the shared state */
#define SLEEP_AFTER (200 * TICKS_PER_MICROSECOND)
#define LONGEST_GAP (1500 * TICKS_PER_MICROSECOND)

static void *resumption_profile;
static const gears_gear resumption = {.name = "(resume)",
                                      .traits = GEARS_GEAR_WAITS | GEAR_IS_INTERNAL,
                                      .values_size = sizeof(ParkedThread *),
                                      .profile = &resumption_profile};

Call *worker_resumption(Local *local, ParkedThread *parked, gears_place place) {
    Call *call = call_new(local, &resumption, NULL, true);
    call->finish = NULL;
    call_extra(call)->place = place;
    memcpy(call_values(call), &parked, sizeof(ParkedThread *));
    return call;
}

ParkedThread *worker_parked_thread_of(const Call *call) {
    ParkedThread *parked = NULL;
    memcpy(&parked, call_values(call), sizeof(ParkedThread *));
    return parked;
}

bool worker_resume(Thread *thread, Call *call, Worker *worker) {
    ParkedThread *parked = worker_parked_thread_of(call);
    call_free(&thread->local, call);
    return thread_pool_resume(parked, worker);
}

void worker_pause(void) {
    /* The device's threads need cores too. */
    if (runtime.is_oversubscribed || device_is_busy())
        sched_yield();
    else
        spin_pause();
}

/* One step of looking for work, for a worker that has been idle since `idle_since` ticks. It may help with
 * a loop, and then it resets that time. */
static Call *poll_for_work(Thread *thread, uint64_t *idle_since) {
    Worker *worker = thread->worker;
    Call *call = active_take(worker);
    if (call) return call;
    if (UNLIKELY(rank_hooks)) {
        rank_hooks->poll();
        if (thread->local.ready) return active_dispatch(thread, true);
    }
    if (loops_help(thread, clock_ticks() - *idle_since, NULL)) {
        *idle_since = clock_ticks();
        if (UNLIKELY(thread->worker != worker)) active_drain(thread); /* an index has waited */
        return thread->local.ready ? active_dispatch(thread, true) : NULL;
    }
    call = active_steal(worker, NULL);
    if (!call) worker_pause();
    return call;
}

/* Work that arrives soon after a worker has gone to sleep, as after a narrow part of a graph, waits for the
 * wake-up. So the worker polls through such gaps, until one proves longer. */
static void learn_gap(Worker *worker, uint64_t gap) {
    if (gap < LONGEST_GAP && !runtime.is_oversubscribed) worker->extra_poll_ticks = gap;
}

static Call *find_work(Thread *thread) {
    Worker *worker = thread->worker;
    uint64_t slept_from = 0;
    for (uint64_t idle_since = clock_ticks();
         !atomic_load_explicit(&runtime.is_stopping, memory_order_relaxed);) {
        Call *call = poll_for_work(thread, &idle_since);
        if (UNLIKELY(thread->worker != worker)) break;
        if (!call && thread->finished) {
            run_flush_finished(thread);
            call = active_dispatch(thread, true);
        }
        if (call) {
            if (slept_from) learn_gap(worker, clock_ticks() - slept_from);
            return call;
        }
        if (external_thread_grant(thread)) break;
        /* In a serial run, the next call is released as the last worker falls asleep. */
        const uint64_t idle = serial_is_on() ? UINT64_MAX : clock_ticks() - idle_since;
        if (idle > SEARCH_AFTER && !worker->is_searching) sleep_begin_search(worker);
        if (idle > SLEEP_AFTER + worker->extra_poll_ticks &&
            !(rank_hooks && !serial_is_on() && rank_hooks->expects_message())) {
            if (!slept_from) slept_from = idle_since;
            worker->extra_poll_ticks = 0;
            if (sleep_try(thread, worker, thread)) thread_pool_await(thread);
            if (thread->worker != worker) break;
            idle_since = clock_ticks();
        }
    }
    return NULL;
}

/* Returns when the runtime stops, or the thread no longer has the same worker. */
static void run_worker(Thread *thread) {
    for (Call *call = NULL; !atomic_load_explicit(&runtime.is_stopping, memory_order_relaxed);) {
        if (worker_picks_oldest(thread->worker)) {
            if (call) active_add(thread, call);
            call = active_take_oldest(thread->worker);
        }
        if (!call) call = active_take(thread->worker);
        if (!call) call = find_work(thread);
        if (!call) return;
        if (UNLIKELY(thread->worker->is_searching)) sleep_end_search(thread->worker);
        if (thread->finished && call->finish != thread->finished_in) {
            run_flush_finished(thread);
            active_drain(thread);
        }
        if (UNLIKELY(call->gear == &resumption)) {
            Worker *worker = thread->worker;
            thread_set_worker(thread, NULL);
            if (!worker_resume(thread, call, worker)) thread_set_worker(thread, worker);
            return;
        }
        dispatch_call(thread, call, RUN_OUTERMOST);
        call = thread->local.ready ? active_dispatch(thread, true) : NULL;
        if (UNLIKELY(!thread->worker)) return;
    }
}

void worker_serve(Thread *thread) {
    while (!runtime.is_stopping) {
        if (thread->worker) {
            run_worker(thread);
        } else if (thread->has_lost_worker) {
            thread->has_lost_worker = false;
            sleep_end_activity(thread);
        } else {
            thread_pool_add_spare(thread);
            thread_pool_await(thread);
        }
    }
    thread_set_worker(thread, NULL);
}

static void run_or_refuse(Thread *thread, Call *call, bool has_stack) {
    if (has_stack || run_may_nest(call)) {
        dispatch_call(thread, call, RUN_NESTED);
    } else {
        Failure *failure = failure_in_gear(GEARS_NO_MEMORY, call->site, call->gear->name,
                                           "it may call gears_wait, and no thread can be started to hold it");
        run_conclude(thread, call, failure);
    }
    active_drain(thread);
}

bool worker_run_while_parked(Thread *thread, ParkedThread *parked, bool has_stack) {
    Worker *worker = thread->worker;
    Call *call = poll_for_work(thread, &(uint64_t){clock_ticks()});
    if (call && worker->is_searching) sleep_end_search(worker);
    const bool resumes = call && call->gear == &resumption;
    if (call && !resumes) run_or_refuse(thread, call, has_stack);
    worker = thread->worker;
    if (!thread_pool_park(parked)) {
        if (resumes) active_add(thread, call);
        return false;
    }
    thread_set_worker(thread, NULL);
    if (!worker) {
        thread->has_lost_worker = false;
        sleep_end_activity(thread);
        return true;
    }
    if (!call && !worker->is_searching) sleep_begin_search(worker);
    const bool has_left_worker =
        resumes ? worker_resume(thread, call, worker) : !call && sleep_try(thread, worker, NULL);
    if (!has_left_worker) thread_pool_assign(worker);
    return true;
}

void workers_stop(void) {
    runtime.is_stopping = true;
    thread_pool_stop();
}
