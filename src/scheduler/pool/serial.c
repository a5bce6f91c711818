#include "scheduler/pool/serial.h"

#include "base/environment.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial_watchdog.h"
#include "scheduler/pool/sleep.h"

#include <errno.h>
#include <pthread.h>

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

/* ---- The watchdog ---- */

static void *watch(void *unused) {
    Watchdog watchdog = {.has_seed = serial.pool.has_seed};
    pthread_mutex_lock(&serial.lock);
    while (!serial.is_stopping) {
        const struct timespec until = watchdog_next_check();
        if (pthread_cond_clockwait(&serial.stop, &serial.lock, CLOCK_MONOTONIC, &until) != ETIMEDOUT ||
            !watchdog_is_stuck(&watchdog, !serial_pool_is_empty(&serial.pool), serial.releases))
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
