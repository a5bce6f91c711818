#include "scheduler/worker/external_thread.h"

#include "base/clock.h"
#include "context/task/rank_hooks.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/pool/thread_pool.h"
#include "scheduler/state/thread_status.h"

/* A shorter wait costs less than putting a worker's thread to sleep. */
#define ASK_AFTER (20 * TICKS_PER_MICROSECOND)
#define WATCH_FOR (500 * TICKS_PER_MICROSECOND)
#define SEARCHER_PATIENCE (10 * TICKS_PER_MICROSECOND)
#define GIVE_UP_AFTER (120 * TICKS_PER_MICROSECOND)

/* One thread asks at a time. The worker that answers empties `asker`, and then sets that thread's `given`. */
static struct { APART _Atomic(Thread *) asker; } request;

/* A pinned task may rely on its worker's thread, and a rank's first thread has messages to handle. */
bool external_thread_may_lead(const Thread *thread) {
    return !thread->is_internal && !thread->local.frame->outer && !runtime.has_pinned_calls && !rank_hooks &&
           !serial_is_on() && thread_has_workers_stack();
}

static bool may_join_workers(const Thread *thread) {
    return runtime.fills_every_cpu && worker_count() > 1 && external_thread_may_lead(thread);
}

static bool has_waited(const Wait *wait, uint64_t start, uint64_t ticks) {
    return (wait && !wait_is_unfinished(wait)) || clock_ticks() - start >= ticks;
}

static Worker *ask(Thread *thread, const Wait *wait, uint64_t start) {
    Thread *asker = NULL;
    thread->given = NULL;
    if (!atomic_compare_exchange_strong(&request.asker, &asker, thread)) return NULL;
    while (request.asker == thread && !has_waited(wait, start, GIVE_UP_AFTER)) sched_yield();
    asker = thread;
    if (atomic_compare_exchange_strong(&request.asker, &asker, NULL)) return NULL;
    while (!thread->given) sched_yield();
    return thread->given;
}

/* While two workers sleep there is a core to wake on, and one more thief would only slow a narrow graph. So
 * the thread watches for a while whether they wake. */
static Worker *find_worker(Thread *thread, const Wait *wait) {
    const bool is_allowed = may_join_workers(thread);
    for (const uint64_t start = clock_ticks(); !has_waited(wait, start, is_allowed ? WATCH_FOR : ASK_AFTER);
         sched_yield()) {
        const int sleepers = is_allowed ? sleep_sleeper_count() : -1;
        Worker *worker = sleepers == 1 ? sleep_take_sleeper() : NULL;
        if (worker) return worker;
        if (!sleepers && clock_ticks() - start >= ASK_AFTER) return ask(thread, wait, clock_ticks());
    }
    return NULL;
}

static bool take_place_of(Thread *thread, Worker *worker) {
    if (!worker) return false;
    thread_set_worker(thread, worker);
    if (worker->is_searching) sleep_end_search(worker);
    thread_pool_count_external(1);
    /* The worker now counts as the thread's activity, so a wait within a task hides no stall. */
    sleep_take_back_activity();
    return true;
}

bool external_thread_join(Thread *thread, const Wait *wait) {
    return take_place_of(thread, find_worker(thread, wait));
}

void external_thread_borrow(Thread *thread) {
    Worker *worker = sleep_take_sleeper();
    if (take_place_of(thread, worker ? worker : ask(thread, NULL, clock_ticks())))
        thread->borrow_worker = NULL;
}

/* The other workers have only just run out of work, and do not yet count as searching. Until one does, the
 * thread's next par goto would wake the worker that it has left, on a thread that takes its core. */
static void await_searcher(void) {
    for (const uint64_t start = clock_ticks();
         sleep_state.word == SLEEP_SLEEPER && clock_ticks() - start < SEARCHER_PATIENCE;)
        spin_pause();
}

static void give_worker_back(Thread *thread) {
    Worker *worker = thread->worker;
    thread->has_lost_worker = false;
    if (worker) {
        sleep_add_activity();
        sleep_begin_search(worker);
        if (!sleep_try(thread, worker, NULL)) {
            thread_set_worker(thread, NULL);
            thread_pool_assign(worker);
        }
    }
    thread_pool_count_external(-1);
}

void external_thread_leave(Thread *thread) {
    give_worker_back(thread);
    await_searcher();
}

/* The next loop borrows the same worker, so it need not wait for a searcher. */
void external_thread_end_loop(Thread *thread) {
    if (!thread->borrow_worker) give_worker_back(thread);
    thread->borrow_worker = NULL;
}

bool external_thread_grant(Thread *thread) {
    if (LIKELY(!atomic_load_explicit(&request.asker, memory_order_relaxed))) return false;
    Thread *asker = atomic_exchange(&request.asker, NULL);
    if (!asker) return false;
    Worker *worker = thread->worker;
    thread_set_worker(thread, NULL);
    asker->given = worker;
    return true;
}
