#include "scheduler/pool/serial.h"

#include "base/environment.h"
#include "device/device.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/state/thread_status.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    pthread_mutex_t lock; /* guards the rest, and every decrement of the count of activity */
    pthread_cond_t stop;
    SerialPool pool;
    size_t tolerated;
    uint64_t releases;
    pthread_t watchdog;
    bool has_watchdog, is_stopping;
} serial = {.lock = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER};

/* These two are under the lock. */
static void hold_ready(Thread *thread) {
    for (Call *call; (call = thread->local.ready);) {
        thread->local.ready = call->next;
        serial_pool_add(&serial.pool, call);
    }
}

static Call *take_if_quiet(size_t activity) {
    if (activity > serial.tolerated) return NULL;
    serial.tolerated = activity;
    Call *call = runtime.is_stopping ? NULL : serial_pool_take(&serial.pool, NULL, NULL);
    serial.releases += call != NULL;
    return call;
}

/* The caller's activity lasts while it releases a call, so no other thread releases one meanwhile. A call for
 * which no thread can be started comes back as ready. */
size_t serial_end_activity(atomic_size_t *activity) {
    pthread_mutex_lock(&serial.lock);
    for (Call *call; (call = take_if_quiet(*activity - 1));) {
        pthread_mutex_unlock(&serial.lock);
        Thread *thread = thread_current();
        active_share(call);
        pthread_mutex_lock(&serial.lock);
        hold_ready(thread);
    }
    const size_t left = --*activity;
    pthread_mutex_unlock(&serial.lock);
    return left;
}

static void release_if_quiet(Thread *thread) {
    sleep_add_activity();
    sleep_end_activity(thread);
}

/* ---- The watchdog, which decides whether what runs is waiting for a held call ---- */

enum { CHECK_MILLISECONDS = 20, UNSEEDED_CHECKS = 10, FIRST_IDLE_CHECKS = 50, NOTICE_CHECKS = 500 };

typedef struct Watchdog {
    bool has_been_stuck, has_given_notice;
    uint64_t releases; /* at the last check */
    unsigned checks, idle_checks;
    clock_t busy;
} Watchdog;

/* On a loaded machine, a thread that computes may get almost no CPU time. The count includes the caller. */
static bool another_thread_can_run(void) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return false;
    int count = 0;
    for (const struct dirent *entry; count < 2 && (entry = readdir(threads));)
        count += *entry->d_name != '.' && thread_is_runnable((pid_t)strtol(entry->d_name, NULL, 10));
    closedir(threads);
    return count == 2;
}

static void count_check(Watchdog *watchdog, bool has_no_progress) {
    const bool is_idle = clock() - watchdog->busy < CLOCKS_PER_SEC / 1000 * CHECK_MILLISECONDS / 10;
    watchdog->checks = has_no_progress ? watchdog->checks + 1 : 0;
    if (has_no_progress && is_idle)
        watchdog->idle_checks += !another_thread_can_run();
    else
        watchdog->idle_checks = 0;
    watchdog->busy = clock();
}

static void give_notice(Watchdog *watchdog, bool is_stuck) {
    if (is_stuck && !watchdog->has_been_stuck)
        fputs(
            "gears: GEARS_SEED: a gear or thread has been blocked for 1 s, so other tasks now run beside it, "
            "and this schedule may not repeat\n",
            stderr);
    if (watchdog->checks != NOTICE_CHECKS || watchdog->has_given_notice) return;
    watchdog->has_given_notice = true;
    fputs("gears: GEARS_SEED runs one gear or thread at a time, and one has now run for 10 s. If it spins "
          "until another task has run, it will never end.\n",
          stderr);
}

/* A seed's schedule must not depend on how long a gear computes, so only an idle process counts as stuck.
 * After the first time, the order is lost anyway. A device job never waits for a held call. */
static bool check_if_stuck(Watchdog *watchdog) {
    const bool holds_calls = !serial_pool_is_empty(&serial.pool);
    count_check(watchdog, holds_calls && watchdog->releases == serial.releases && device_is_quiet());
    watchdog->releases = serial.releases;
    const bool is_stuck = watchdog->idle_checks >= (watchdog->has_been_stuck ? 1 : FIRST_IDLE_CHECKS) ||
                          (!serial.pool.has_seed && watchdog->checks >= UNSEEDED_CHECKS);
    if (serial.pool.has_seed) give_notice(watchdog, is_stuck);
    watchdog->has_been_stuck |= is_stuck;
    return is_stuck;
}

static void *watch(void *unused) {
    Watchdog watchdog = {0};
    pthread_mutex_lock(&serial.lock);
    while (!serial.is_stopping) {
        const struct timespec until = clock_deadline(CLOCK_MONOTONIC, CHECK_MILLISECONDS * UINT64_C(1000000));
        if (pthread_cond_clockwait(&serial.stop, &serial.lock, CLOCK_MONOTONIC, &until) != ETIMEDOUT ||
            !check_if_stuck(&watchdog))
            continue;
        serial.tolerated = sleep_activity();
        pthread_mutex_unlock(&serial.lock);
        release_if_quiet(thread_current());
        pthread_mutex_lock(&serial.lock);
    }
    pthread_mutex_unlock(&serial.lock);
    return unused;
}

void serial_hold(Thread *thread) {
    pthread_mutex_lock(&serial.lock);
    if (!serial.has_watchdog) serial.has_watchdog = !pthread_create(&serial.watchdog, NULL, watch, NULL);
    hold_ready(thread);
    pthread_mutex_unlock(&serial.lock);
    release_if_quiet(thread);
}

void serial_stop(void) {
    pthread_mutex_lock(&serial.lock);
    const bool has_watchdog = serial.has_watchdog;
    serial.is_stopping = true;
    pthread_cond_signal(&serial.stop);
    pthread_mutex_unlock(&serial.lock);
    if (has_watchdog) pthread_join(serial.watchdog, NULL);
    serial.has_watchdog = serial.is_stopping = false;
    serial.tolerated = 0;
    serial_pool_free(&serial.pool);
}

void serial_forget(void) {
    pthread_mutex_init(&serial.lock, NULL);
    pthread_cond_init(&serial.stop, NULL);
    serial.has_watchdog = false;
}

/* ---- Choices ---- */

Call *serial_take(SerialFilter *filter, const void *argument) {
    pthread_mutex_lock(&serial.lock);
    Call *call = runtime.is_stopping ? NULL : serial_pool_take(&serial.pool, filter, argument);
    pthread_mutex_unlock(&serial.lock);
    return call;
}

static size_t draw(size_t bound) {
    pthread_mutex_lock(&serial.lock);
    const size_t drawn = serial_pool_draw(&serial.pool, bound);
    pthread_mutex_unlock(&serial.lock);
    return drawn;
}

bool serial_runs_one_now(void) { return draw(16) < serial.pool.eagerness; }
bool serial_reverses_loop(void) { return draw(2); }

/* ---- Settings ---- */

Failure *serial_configure(bool is_checked) {
    const bool has_seed = environment_text("GEARS_SEED") != NULL;
    uint64_t seed = 0;
    char error[ENVIRONMENT_ERROR_BYTES];
    if (!environment_number("GEARS_SEED", 0, UINT64_MAX, &seed, &TEXT_IN(error)))
        return failure_new(GEARS_MISUSE, NULL, "%s", error);
    if (has_seed) serial_pool_seed(&serial.pool, seed);
    if (has_seed || is_checked) runtime.slow_paths |= SLOW_SERIAL | SLOW_ALWAYS_QUEUE;
    return NULL;
}
