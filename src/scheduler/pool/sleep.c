#include "scheduler/pool/sleep.h"

#include "base/clock.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/thread_pool.h"
#include "scheduler/state/hooks.h"

#include <pthread.h>

enum { WOKEN_BY_LAST_SEARCHER = 3 };

SleepState sleep_state;

static struct {
    APART pthread_mutex_t lock; /* guards the list, and every change to the count of sleepers */
    atomic_size_t activity;
    int count;
    Worker *list[MOST_WORKERS]; /* the last to sleep is woken first, as its caches are warm */
} sleepers = {.lock = PTHREAD_MUTEX_INITIALIZER};

void sleep_reset(void) {
    sleepers.count = 0;
    for (int index = worker_count(); index--;) {
        Worker *worker = runtime.workers[index];
        worker->is_asleep = !worker->has_started;
        if (!worker->has_started) sleepers.list[sleepers.count++] = worker;
    }
    sleep_state.word = (unsigned)sleepers.count * SLEEP_SLEEPER;
}

/* Called with the lock held. */
static Worker *take_and_unlock(int position) {
    Worker *worker = sleepers.list[position];
    sleepers.list[position] = sleepers.list[--sleepers.count];
    sleep_state.word -= SLEEP_SLEEPER - SLEEP_SEARCHER;
    sleepers.activity++;
    worker->is_asleep = false;
    worker->is_searching = true;
    if (!worker->has_started) runtime.has_started_task = worker->has_started = true;
    pthread_mutex_unlock(&sleepers.lock);
    return worker;
}

Worker *sleep_take_sleeper(void) {
    if (!sleep_has_sleepers()) return NULL;
    pthread_mutex_lock(&sleepers.lock);
    if (sleepers.count && !runtime.is_stopping) return take_and_unlock(sleepers.count - 1);
    pthread_mutex_unlock(&sleepers.lock);
    return NULL;
}

void sleep_wake_some(int count) {
    for (Worker *worker; count > 0 && (worker = sleep_take_sleeper()); count--) thread_pool_assign(worker);
}

void sleep_wake_worker(Worker *worker) {
    if (!worker->is_asleep) return;
    pthread_mutex_lock(&sleepers.lock);
    for (int position = 0; position < sleepers.count; position++)
        if (sleepers.list[position] == worker) {
            thread_pool_assign(take_and_unlock(position));
            return;
        }
    pthread_mutex_unlock(&sleepers.lock);
}

void sleep_begin_search(Worker *worker) {
    worker->is_searching = true;
    sleep_state.word += SLEEP_SEARCHER;
}

void sleep_end_search(Worker *worker) {
    worker->is_searching = false;
    const unsigned state = atomic_fetch_sub(&sleep_state.word, SLEEP_SEARCHER) - SLEEP_SEARCHER;
    /* A wake-up takes long enough that one at a time would leave most workers out of a short burst. */
    if (sleep_needs_waking(state) && active_has_work(NULL)) sleep_wake_some(WOKEN_BY_LAST_SEARCHER);
}

bool sleep_try(Thread *thread, Worker *worker, Thread *sleeping_thread) {
    pthread_mutex_lock(&sleepers.lock);
    worker->is_asleep = true;
    sleep_state.word += SLEEP_SLEEPER - SLEEP_SEARCHER;
    const bool stays_up = active_has_work(worker) || runtime.is_stopping;
    if (stays_up) {
        worker->is_asleep = false;
        sleep_state.word -= SLEEP_SLEEPER - SLEEP_SEARCHER;
    } else {
        sleepers.list[sleepers.count++] = worker;
        thread_set_worker(thread, NULL);
        thread_pool_sleep(sleeping_thread, worker);
    }
    pthread_mutex_unlock(&sleepers.lock);
    if (stays_up) return false;
    sleep_end_activity(thread);
    return true;
}

void sleep_add_activity(void) { sleepers.activity++; }

void sleep_take_back_activity(void) { sleepers.activity--; }

void sleep_end_activity(Thread *thread) {
    if (sleep_end_activity_quietly() && !runtime.is_stopping) scheduler_hooks.check_for_stall(thread);
}

size_t sleep_activity(void) { return sleepers.activity; }

bool sleep_await_quiet(size_t own_activity) {
    for (int naps = 0; sleepers.activity > own_activity; naps++) {
        if (naps == 10000) return false;
        clock_nap(100);
    }
    return true;
}

bool sleep_end_activity_quietly(void) {
    return !(serial_is_on() ? serial_end_activity(&sleepers.activity) : --sleepers.activity);
}
