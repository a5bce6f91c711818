/* Invariants:
 * - Errands from `done` up to `added` are the relay's. Each count has one writer, whose store publishes the
 *   errand, or its event and any failure.
 * - The relay sets `is_asleep` and then looks for errands; the device thread adds one and then looks at
 *   `is_asleep`. All four are sequentially consistent, so one sees the other. */
#include "device/relay.h"

#include "base/clock.h"
#include "base/cpu_count.h"
#include "base/hints.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { PATIENCE_NANOSECONDS = 200000 };

struct Relay {
    APART atomic_size_t added;
    atomic_bool is_asleep, is_stopping;
    APART atomic_size_t done;
    _Atomic(const Command *) failed;
    Problem problem;
    sem_t wake;
    pthread_t thread;
    Errand errands[RELAY_ERRANDS];
};

static void run_errand(Relay *relay, const Errand *errand) {
    const Command *command = errand->command;
    cl_event event = NULL;
    if (!command->enqueue(command->plan, 0, errand->queue, errand->event ? &event : NULL, &relay->problem)) {
        relay->failed = command;
    } else if (errand->event) {
        *errand->event = event;
        if (!OPENCL_TRY(&relay->problem, Flush, errand->queue)) relay->failed = command;
    }
}

/* It is in another core's cache. The plan of a gear with a few parameters ends within so many lines. */
static void prefetch(const Command *command) {
    enum { LINES = 12 };
    for (uintptr_t line = 0; line < LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)command + line * CACHE_LINE));
}

static bool has_news(const Relay *relay, size_t done) { return relay->added != done || relay->is_stopping; }

static void wait_for_news(Relay *relay, size_t done) {
    for (const uint64_t since = clock_nanoseconds(); !has_news(relay, done);) {
        if (clock_nanoseconds() - since < PATIENCE_NANOSECONDS) {
            sched_yield();
            continue;
        }
        relay->is_asleep = true;
        if (!has_news(relay, done)) sem_wait(&relay->wake);
        relay->is_asleep = false;
    }
}

/* The device thread keeps reading `done`, so each store costs a cache miss. It needs only the events and the
 * end. */
static void run_errands(Relay *relay, size_t first, size_t end) {
    for (size_t next = first + 1; next <= end; next++) {
        const Errand *errand = &relay->errands[(next - 1) % RELAY_ERRANDS];
        if (next < end) prefetch(relay->errands[next % RELAY_ERRANDS].command);
        if (!relay->failed) run_errand(relay, errand);
        /* Release: pairs with the load in relay_pending. */
        if (errand->event || next == end) atomic_store_explicit(&relay->done, next, memory_order_release);
    }
}

static void *run(void *argument) {
    Relay *relay = argument;
    prctl(PR_SET_NAME, "gears-relay");
    for (size_t done = 0; !relay->is_stopping; wait_for_news(relay, done)) {
        const size_t added = relay->added;
        run_errands(relay, done, added);
        done = added;
    }
    return NULL;
}

/* The thread inherits the device thread's signal mask. */
Relay *relay_start(void) {
    Relay *relay = cpu_count() > 1 ? aligned_alloc(_Alignof(Relay), sizeof *relay) : NULL;
    if (!relay) return NULL;
    memset(relay, 0, sizeof *relay);
    sem_init(&relay->wake, 0, 0);
    if (pthread_create(&relay->thread, NULL, run, relay) == 0) return relay;
    free(relay);
    return NULL;
}

void relay_add(Relay *relay, Errand errand) {
    relay->errands[relay->added % RELAY_ERRANDS] = errand;
    relay->added++;
    if (relay->is_asleep && atomic_exchange(&relay->is_asleep, false)) sem_post(&relay->wake);
}

size_t relay_pending(const Relay *relay) { return relay ? relay->added - relay->done : 0; }

const Command *relay_failure(Relay *relay, Problem *problem) {
    const Command *failed = relay ? relay->failed : NULL;
    if (failed) *problem = relay->problem;
    return failed;
}

void relay_stop(Relay *relay) {
    if (!relay) return;
    relay->is_stopping = true;
    sem_post(&relay->wake);
    pthread_join(relay->thread, NULL);
    sem_destroy(&relay->wake);
    free(relay);
}
