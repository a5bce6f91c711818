#include "scheduler/control/lifecycle.h"

#include "base/clock.h"
#include "base/cpu_count.h"
#include "base/environment.h"
#include "base/tools.h"
#include "context/frame/refusal.h"
#include "context/submit/task_names.h"
#include "device/device.h"
#include "scheduler/control/exit.h"
#include "scheduler/control/snapshot.h"
#include "scheduler/observers/stats.h"
#include "scheduler/observers/tool_setup.h"
#include "scheduler/pool/blocking_pool.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/pool/thread_pool.h"
#include "scheduler/pool/threads.h"
#include "scheduler/state/race_finding.h"
#include "scheduler/state/run_state.h"
#include "scheduler/worker/blocked_threads.h"
#include "scheduler/worker/worker.h"
#include "trace/trace.h"

#include <stdlib.h>

static int chosen_workers, made_workers;

static void compare_with_cpus(int cpus) {
    runtime.is_oversubscribed = worker_count() > cpus;
    runtime.fills_every_cpu = worker_count() >= cpus;
}

static Failure *configure(void) {
    if (runtime.is_running) return NULL;
    uint64_t wanted = (uint64_t)chosen_workers;
    bool inlines = !RACE_FINDING;
    char letters[ENVIRONMENT_ERROR_BYTES];
    Text error = TEXT_IN(letters);
    if (!(wanted || environment_number("GEARS_WORKERS", 1, MOST_WORKERS, &wanted, &error)) ||
        !stats_configure(&error) || !environment_switch("GEARS_INLINE", &inlines, &error) ||
        !device_check_settings(&error))
        return failure_new(GEARS_MISUSE, NULL, "%s", letters);
    const int cpus = cpu_count();
    runtime.worker_count = wanted ? (int)wanted : cpus < MOST_WORKERS ? cpus : MOST_WORKERS;
    compare_with_cpus(cpus);
    atomic_fetch_and(&runtime.slow_paths, SLOW_META);
    if (!inlines) atomic_fetch_or(&runtime.slow_paths, SLOW_ALWAYS_QUEUE);
    return NULL;
}

Failure *runtime_configure(void) {
    if (runtime.is_running) return NULL;
    if (refusal_is_unsafe_child) return refusal_find(NULL);
    runtime_lock();
    Failure *failure = configure();
    runtime_unlock();
    return failure;
}

/* Not from the reserve, since there may be thousands. */
static Worker *worker_new(int index) {
    Worker *worker = aligned_alloc(_Alignof(Worker), sizeof *worker);
    if (!worker) return NULL;
    *worker = (Worker){.index = index, .deque.slots = malloc(DEQUE_SLOTS * sizeof *worker->deque.slots)};
    if (worker->deque.slots) return worker;
    free(worker);
    return NULL;
}

static Failure *make_workers(int count) {
    for (; made_workers < count; made_workers++)
        if (!(runtime.workers[made_workers] = worker_new(made_workers)))
            return failure_new(GEARS_NO_MEMORY, NULL, "out of memory for %d workers", count);
    runtime.worker_count = count;
    atomic_fetch_and(&runtime.slow_paths, ~(unsigned)SLOW_ONE_WORKER);
    if (worker_count() == 1) atomic_fetch_or(&runtime.slow_paths, SLOW_ONE_WORKER);
    sleep_reset();
    return NULL;
}

static void free_workers(void) {
    while (made_workers) {
        Worker *worker = runtime.workers[--made_workers];
        stats_add_steals(worker->steals);
        free((void *)worker->deque.slots);
        free(worker);
    }
}

static Failure *set_workers(int count) {
    if (runtime.has_started_task && count != worker_count())
        return failure_new(GEARS_MISUSE, NULL, "gears_set_workers: tasks have been started already");
    if (runtime.is_running && !runtime.has_started_task) {
        Failure *failure = make_workers(count);
        if (failure) return failure;
        compare_with_cpus(cpu_count());
    }
    chosen_workers = count;
    return NULL;
}

Failure *runtime_set_workers(int count) {
    if (count < 1 || count > MOST_WORKERS)
        return failure_new(GEARS_MISUSE, NULL, "gears_set_workers: %d is not from 1 to %d", count,
                           MOST_WORKERS);
    if (refusal_is_unsafe_child) return refusal_find(NULL);
    runtime_lock();
    Failure *failure = set_workers(count);
    runtime_unlock();
    return failure;
}

static void stop_threads(void) {
    workers_stop();
    blocking_pool_stop();
    threads_join();
    thread_pool_forget(false);
    serial_stop();
}

static Failure *stop(bool closes_device) {
    stop_threads();
    if (closes_device) device_stop();
    runtime.is_running = runtime.has_started_task = runtime.has_pinned_calls = false;
    free_workers();
    task_names_drop_messages();
    return trace_pause() ? NULL
                         : failure_new(GEARS_FAILED, NULL, "GEARS_TRACE: the trace could not be written");
}

/* The device's driver may be gone by now. */
void runtime_stop_if_idle(const Thread *thread) {
    if (runtime.is_main_running || (thread && thread->local.frame->context.gear)) return;
    if (!runtime.is_running || !runtime_try_lock()) return;
    const bool is_idle =
        !runtime.supplier_count && !runtime.orphan_count && !blocked_threads_exist() && !device_is_busy();
    if (is_idle && runtime.is_standalone) stop_threads();
    if (is_idle && !runtime.is_standalone && sleep_await_quiet(0)) failure_release(stop(false));
    runtime_unlock();
}

Failure *runtime_refusal(void) {
    if (!runtime.is_running || !runtime.is_stopping) return NULL;
    return failure_new(GEARS_MISUSE, NULL, "the program is ending, so no more tasks can run");
}

static Failure *start(void) {
    if (runtime.is_running) return runtime_refusal();
    Failure *failure = refusal_of_work(NULL);
    if (!failure) failure = configure();
    if (!failure) failure = make_workers(worker_count());
    if (!failure) failure = tool_setup_start();
    if (failure) {
        free_workers();
        return failure;
    }
    if (float_mode_rounds_to_nearest(float_mode_get())) call_usual_float_mode = float_mode_get();
    snapshot_listen();
    tools_warn_of_wrong_library();
    runtime.is_stopping = false;
    runtime.is_running = true;
    return NULL;
}

Failure *runtime_enter(Thread *thread, bool *reason) {
    if (refusal_is_unsafe_child) return refusal_find(NULL);
    runtime_lock();
    exit_watch();
    Failure *failure = thread_watch(thread);
    if (!failure) failure = start();
    if (!failure) failure = thread_pool_ensure();
    if (!failure && !thread->has_tasks && !thread->is_declared) {
        runtime.supplier_count++;
        sleep_add_activity();
    }
    *reason = !failure;
    runtime_unlock();
    return failure;
}

void runtime_leave(Thread *thread, bool *reason) {
    if (!*reason) return;
    *reason = thread->own_run->may_start = false;
    if (thread->has_tasks || thread->is_declared) return;
    sleep_end_activity(thread);
    runtime_lock();
    runtime.supplier_count--;
    runtime_unlock();
}

Failure *runtime_start_as_worker(Thread *thread) {
    if (refusal_is_unsafe_child) return refusal_find(NULL);
    runtime_lock();
    const bool was_running = runtime.is_running;
    runtime.is_standalone = true;
    exit_watch();
    Failure *failure = start();
    if (!failure && !was_running) {
        thread->is_internal = true;
        thread_set_worker(thread, runtime.workers[0]);
        thread->worker->has_started = true;
        thread_pool_count_external(1);
        sleep_reset();
        sleep_add_activity();
    }
    runtime_unlock();
    return failure;
}

Failure *runtime_shutdown(Thread *thread) {
    runtime_leave(thread, &thread->is_declared);
    runtime_lock();
    /* For idle workers to fall asleep, and for the tasks of threads that ended without waiting. */
    while (!runtime.supplier_count && (sleep_activity() || blocked_threads_exist())) {
        runtime_unlock();
        clock_nap(100);
        runtime_lock();
    }
    const int others = runtime.supplier_count;
    Failure *failure = !others && runtime.is_running ? stop(true) : NULL;
    runtime_unlock();
    pool_flush(&thread->local.pools);
    return others ? failure_new(GEARS_MISUSE, NULL,
                                "gears_shutdown: %d other threads have not finished waiting", others)
                  : failure;
}
