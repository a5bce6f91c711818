/* The state that all of the scheduler shares: its settings, its workers and the shared queue. */
#ifndef GEARS_RUNTIME_H
#define GEARS_RUNTIME_H

#include "base/clock.h"
#include "context/submit/request.h"
#include "scheduler/state/deque.h"
#include "scheduler/state/ready_queue.h"
#include "scheduler/state/spawn_state.h"

#include <sys/types.h>

enum { MOST_WORKERS = 4096, ERROR_BYTES = 1024 };

typedef struct Thread Thread;

#define SPILLING INT64_MAX /* as a worker's `min_depth` */

/* A worker's queues and state. One thread runs it at a time, and hands it on when it blocks in a gear. */
typedef struct Worker {
    Deque deque;
    ReadyQueue mailbox;                   /* calls pinned to it */
    APART _Atomic(uint64_t) closed_until; /* ticks; no steals until then, see throttle.h */
    SpawnRequests spawn_requests;
    APART int index;
    /* A recursion runs inline while the deque has this many calls; see par_goto.c. */
    int64_t min_depth;
    int64_t spill_from; /* the deque's bottom as the spill began */
    bool spills_upward; /* it began in an inline task, so later calls are larger */
    uint64_t no_spill_until;
    _Atomic(const Task *) running; /* of the call that it last began */
    _Atomic(pid_t) thread_id;      /* of the thread that runs it; 0 during a handover */
    int last_victim;
    unsigned picks, fair_turn;
    uint64_t last_fair_ticks;
    uint64_t extra_poll_ticks; /* ticks that it polls for, beyond the usual, before it sleeps */
    uint64_t last_loop;        /* the ticket of the loop whose own share it last tried */
    atomic_size_t steals;
    /* See sleep.h. */
    bool is_searching, has_started;
    APART atomic_bool is_asleep;
    /* See thread_pool.h. */
    Thread *sleeping_thread;
    struct Worker *next_unassigned;
} Worker;

/* Slow-path flags: any of them turns off the fast path of a par goto. */
enum {
    SLOW_META = 1,
    SLOW_ALWAYS_QUEUE = 2,
    SLOW_PRIORITIES = 4,
    SLOW_ONE_WORKER = 8,
    SLOW_OBSERVED = 16, /* an observer must see every body, so each gear has a frame */
    SLOW_SERIAL = 32
};

/* Read on every par goto, and almost never written. */
typedef struct Runtime {
    APART atomic_int worker_count;
    atomic_uint slow_paths;
    atomic_bool is_running, is_stopping, is_main_running, has_started_task, has_pinned_calls;
    bool is_standalone; /* a `__code main` program, in which an error may exit */
    bool is_oversubscribed, fills_every_cpu;
    _Atomic(const gears_gear *) meta;
    bool is_forked, has_lost_main_thread; /* in a child */
    const Task *main_task;                /* the Task that counts the chain of `__code main` */
    ReadyQueue inbox;
    /* The program's threads that are suppliers, that have called the API, and that ended with tasks left. */
    APART atomic_int supplier_count, caller_count, orphan_count;
    atomic_bool has_orphans_failure;
    _Atomic(Failure *) unclaimed_failure; /* for the next gears_wait outside a gear */
    Worker *workers[MOST_WORKERS];
} Runtime;

extern HIDDEN Runtime runtime;

ALWAYS_INLINE int worker_count(void) {
    return atomic_load_explicit(&runtime.worker_count, memory_order_relaxed);
}

ALWAYS_INLINE bool runtime_takes_slow_path(unsigned reasons) {
    return UNLIKELY(atomic_load_explicit(&runtime.slow_paths, memory_order_relaxed) & reasons);
}

ALWAYS_INLINE bool runtime_has_priorities(void) { return runtime_takes_slow_path(SLOW_PRIORITIES); }

/* A worker takes its newest call first, which keeps caches warm and memory small. But a task that starts
 * itself again would then starve the others, so now and then it takes its oldest. Each time
 * starts another branch of a recursion, with its memory, so long tasks make that rarer. */
#define FAIR_EVERY (1000 * TICKS_PER_MICROSECOND)
#define FAIR_AT_LATEST (50 * FAIR_EVERY)
enum { PICKS_BETWEEN_CLOCKS = 16, PICKS_BETWEEN_FAIR = 1024 };

/* Counts a pick, and returns whether it should be of the oldest call. */
ALWAYS_INLINE bool worker_picks_oldest(Worker *worker) {
    if (LIKELY(++worker->picks % PICKS_BETWEEN_CLOCKS)) return false;
    const uint64_t now = clock_ticks();
    if (now - worker->last_fair_ticks < (worker->picks < PICKS_BETWEEN_FAIR ? FAIR_AT_LATEST : FAIR_EVERY))
        return false;
    worker->last_fair_ticks = now;
    worker->picks = 0;
    return true;
}

/* Whether it is time that the worker took its oldest call. If so, its next pick will. */
static inline bool worker_owes_fairness(Worker *worker, uint64_t now) {
    if (now - worker->last_fair_ticks < FAIR_EVERY) return false;
    worker->picks |= PICKS_BETWEEN_FAIR - 1;
    return true;
}

/* Guards starting, stopping, the settings and the count of suppliers. */
void runtime_lock(void);
bool runtime_try_lock(void);
bool runtime_lock_unless_stopping(void);
void runtime_unlock(void);

#endif
