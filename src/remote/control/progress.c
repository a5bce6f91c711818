#include "remote/control/progress.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "remote/control/termination.h"
#include "remote/protocol/put_receiver.h"
#include "remote/wire/job.h"
#include "scheduler/control/exit.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"

#include <string.h>
#include <unistd.h>

#define MICROSECONDS(count) ((count)*TICKS_PER_MICROSECOND)
#define TURN_LAPSES MICROSECONDS(20)
#define YIELD_AFTER MICROSECONDS(50)
#define AWAKE_AFTER_MOVE MICROSECONDS(1000)
#define AWAKE_IN_TRANSFER MICROSECONDS(20000)
#define SHORTEST_NAP MICROSECONDS(50)
#define SHORTEST_NAP_IF_BUSY MICROSECONDS(1000)
#define WORKER_IS_POLLING MICROSECONDS(250)
#define LONGEST_NAP MICROSECONDS(4000)
#define LONGEST_GRACE MICROSECONDS(500000)

enum { BACKOFF_FRACTION = 8, MOST_POLLS_IN_A_ROW = 64, WORKER_POLLS = 32 };

typedef void Work(void);

static struct {
    APART _Atomic(const Thread *) poller;
    _Atomic(uint64_t) polled_at;
    APART atomic_bool is_link_busy;
    _Atomic(uint64_t) backoff_reset_at;
    /* The progress thread. */
    pthread_t thread;
    sem_t wake;
    atomic_bool has_thread;
    /* The status and the cause are set before the time. */
    int exit_status;
    _Atomic(ExitCause) exit_cause;
    _Atomic(uint64_t) exit_asked_at;
    /* The host thread takes it to run it, or the requester to cancel it, by exchanging it for NULL. */
    _Atomic(Work *) work_for_host;
    atomic_bool has_host_worked;
} progress;

static uint64_t ticks_since(uint64_t then) {
    const uint64_t now = clock_ticks();
    return now > then ? now - then : 0;
}

/* When this worker last left to run a call that it found by polling, and whether that call was short. */
static _Thread_local struct {
    uint64_t left_at;
    bool was_soon_back;
} last_run FIXED_TLS;

/* A worker polls a few times before it looks for other work. Once it has a ready call it stops at the first
 * empty poll, or at once if its calls are short. */
static bool poll_awhile(const Thread *thread) {
    int moves = 0, misses = thread->worker && !job.is_oversubscribed ? WORKER_POLLS : 1;
    put_receiver_release_retained();
    while (moves < MOST_POLLS_IN_A_ROW && misses && !transport_has_deferred()) {
        if (!transport_poll()) {
            misses--;
            continue;
        }
        moves++;
        if (thread->worker && thread->local.ready) misses = !last_run.was_soon_back;
    }
    return moves;
}

/* The caller is counted as an activity. */
static bool poll_locked(const Thread *thread) {
    if (!transport_try_lock()) return false;
    const bool has_moved = job.is_open && poll_awhile(thread);
    if (job.is_open && !job.is_exiting) put_receiver_poll(false);
    atomic_store_explicit(&progress.is_link_busy, link_is_busy(), memory_order_relaxed);
    transport_unlock();
    return has_moved;
}

/* ---- Workers ---- */

static bool may_poll(const Thread *thread, uint64_t now) {
    const bool has_turn = atomic_load_explicit(&progress.poller, memory_order_relaxed) == thread;
    const uint64_t polled_at = atomic_load_explicit(&progress.polled_at, memory_order_relaxed);
    if (now < polled_at + (has_turn ? TURN_LAPSES / 4 : TURN_LAPSES)) return has_turn;
    atomic_store_explicit(&progress.poller, thread, memory_order_relaxed);
    atomic_store_explicit(&progress.polled_at, now, memory_order_relaxed);
    return true;
}

/* Otherwise one worker would run everything that arrives, while the rest slept. */
static void pass_polling_on(const Worker *worker) {
    atomic_store_explicit(&progress.poller, NULL, memory_order_relaxed);
    atomic_store_explicit(&progress.polled_at, clock_ticks() - TURN_LAPSES, memory_order_relaxed);
    const unsigned searchers = sleep_state.word % SLEEP_SLEEPER;
    if (searchers == worker->is_searching) sleep_wake_some(1);
}

void progress_poll_as_worker(void) {
    const Thread *thread = thread_current();
    if (!job.is_open || job.is_funnelled) return;
    const uint64_t now = clock_ticks();
    if (last_run.left_at) last_run.was_soon_back = now - last_run.left_at < TURN_LAPSES;
    const bool has_moved = may_poll(thread, now) && poll_locked(thread);
    last_run.left_at = thread->local.ready ? now : 0;
    if (thread->local.ready && !last_run.was_soon_back) pass_polling_on(thread->worker);
    /* The rank that it waits for may need this core. */
    if (!has_moved && (job.is_oversubscribed || now > transport_last_moved() + YIELD_AFTER)) sched_yield();
}

static bool expects_message(void) {
    const bool is_busy = atomic_load_explicit(&progress.is_link_busy, memory_order_relaxed);
    return !job.is_oversubscribed &&
           ticks_since(transport_last_moved()) < (is_busy ? AWAKE_IN_TRANSFER : AWAKE_AFTER_MOVE);
}

bool progress_expects_message(void) {
    if (atomic_load_explicit(&progress.poller, memory_order_relaxed) != thread_current()) return false;
    if (expects_message()) return true;
    progress.polled_at = 0;
    if (progress.has_thread) sem_post(&progress.wake);
    return false;
}

/* ---- The background poller ---- */

void progress_reset_backoff(void) { progress.backoff_reset_at = clock_ticks(); }

void progress_exit_soon(int status, ExitCause cause) {
    if (progress.exit_asked_at) return;
    progress.exit_status = status;
    progress.exit_cause = cause;
    progress.exit_asked_at = clock_ticks();
}

ExitCause progress_exit_cause(void) { return progress.exit_cause; }

static void exit_if_asked(void) {
    if (!progress.exit_asked_at || job.is_exiting) return;
    if (progress.exit_cause == EXIT_AGREED || !sleep_activity() ||
        ticks_since(progress.exit_asked_at) > LONGEST_GRACE)
        runtime_exit(progress.exit_status);
}

bool progress_run_on_host(void (*work)(void), unsigned seconds) {
    const uint64_t deadline = clock_nanoseconds() + seconds * NANOSECONDS_IN_SECOND;
    progress.work_for_host = work;
    while (!progress.has_host_worked) {
        if (clock_nanoseconds() > deadline && atomic_exchange(&progress.work_for_host, NULL)) return false;
        clock_nap(LONGEST_NAP / TICKS_PER_MICROSECOND);
    }
    return true;
}

static void run_work_for_host(void) {
    Work *work = progress.work_for_host ? atomic_exchange(&progress.work_for_host, NULL) : NULL;
    if (!work) return;
    work();
    progress.has_host_worked = true;
    for (;;) pause();
}

static void end_activity(Thread *thread) {
    if (!job.is_exiting) active_drain(thread);
    sleep_end_activity(thread);
}

/* One poll can be long, as MPI may copy a whole body in it. */
static bool is_worker_polling(void) {
    if (job.is_exiting || !progress.polled_at) return false;
    return ticks_since(progress.polled_at) < WORKER_IS_POLLING || transport_is_locked();
}

/* With every worker busy, each wake-up takes a core from one, so it sleeps longer. */
static uint64_t nap_for(bool is_behind_worker) {
    if (is_behind_worker) return progress.is_link_busy ? SHORTEST_NAP_IF_BUSY : LONGEST_NAP;
    const bool competes_with_workers = !sleep_has_sleepers() && !progress.is_link_busy && !job.is_exiting;
    const uint64_t shortest = competes_with_workers ? SHORTEST_NAP_IF_BUSY : SHORTEST_NAP;
    const uint64_t silence = ticks_since(larger(transport_last_moved(), progress.backoff_reset_at));
    return larger(shortest, smaller(silence / BACKOFF_FRACTION, LONGEST_NAP));
}

/* Gives how long to sleep, in ticks. */
static uint64_t poll_once(Thread *thread) {
    bool has_moved = false;
    const bool is_behind_worker = is_worker_polling() && sleep_activity();
    if (!is_behind_worker) {
        sleep_add_activity();
        has_moved = poll_locked(thread);
        end_activity(thread);
    }
    run_work_for_host();
    exit_if_asked();
    if (!is_behind_worker && transport_try_lock()) {
        if (job.is_open && (job.is_exiting || !progress.exit_asked_at)) termination_poll();
        sleep_add_activity();
        transport_unlock();
        end_activity(thread);
    }
    return has_moved ? 0 : nap_for(is_behind_worker);
}

/* Gives whether it got the semaphore. */
static bool nap_on(sem_t *semaphore, uint64_t ticks) {
    if (!ticks) return !sem_trywait(semaphore);
    const struct timespec deadline = clock_deadline(CLOCK_MONOTONIC, ticks * 1000 / TICKS_PER_MICROSECOND);
    if (sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline)) return false;
    /* ThreadSanitizer does not know sem_clockwait, so the acquire is repeated with calls that it knows. */
    return !sem_post(semaphore) && !sem_trywait(semaphore);
}

static void *run_progress_thread(void *unused) {
    Thread *thread = thread_current();
    thread->is_internal = true;
    while (progress.has_thread) nap_on(&progress.wake, poll_once(thread));
    return unused;
}

/* Workers may not call a funnelled MPI, so the host thread polls in their place. */
bool progress_wait(sem_t *semaphore) {
    if (!job.is_open || !job.is_funnelled || !job_may_use_link()) return false;
    for (uint64_t nap = 0; !nap_on(semaphore, nap);) {
        nap = poll_once(thread_current());
        if (!nap || !expects_message()) continue;
        nap = 0;
        sched_yield();
    }
    return true;
}

bool progress_poll_until_done(unsigned seconds) {
    const uint64_t deadline = clock_nanoseconds() + seconds * NANOSECONDS_IN_SECOND;
    progress_reset_backoff();
    while (!termination_is_done()) {
        if (seconds && clock_nanoseconds() > deadline) return false;
        const uint64_t nap = poll_once(thread_current());
        if (nap) clock_nap((long)(nap / TICKS_PER_MICROSECOND));
    }
    return true;
}

Failure *progress_start(void) {
    progress_reset_backoff();
    if (job.is_funnelled) return NULL;
    sem_init(&progress.wake, 0, 0);
    progress.has_thread = true;
    const int error = pthread_create(&progress.thread, NULL, run_progress_thread, NULL);
    if (error) progress.has_thread = false;
    return error ? failure_new(GEARS_NO_MEMORY, NULL, "cannot start the thread that attends to MPI: %s",
                               strerror(error))
                 : NULL;
}

void progress_stop(void) {
    if (!progress.has_thread) return;
    progress.has_thread = false;
    sem_post(&progress.wake);
    /* As the process ends, that thread may be this one, or be waiting for it to exit. */
    if (job.is_exiting || progress.exit_asked_at)
        pthread_detach(progress.thread);
    else
        pthread_join(progress.thread, NULL);
}
