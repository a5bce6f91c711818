#include "scheduler/worker/throttle.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/state/thread_status.h"
#include "scheduler/worker/blocked_threads.h"
#include "scheduler/worker/descendants.h"
#include "scheduler/worker/dispatch.h"

enum { FIRST_LIMIT = 1024, CEILING = 1 << 15, CHECK_EVERY = 32, MOST_BETWEEN_DRAINS = 4096 };
enum { FIRST_CALL_LIMIT = 4096, MOST_DOUBLINGS = 20, TRIM_REST_FACTOR = 20 };
#define TRIM_EVERY (20000 * TICKS_PER_MICROSECOND)
#define GROW_AFTER (3 * TICKS_PER_MICROSECOND)
#define DRAIN_PATIENCE (20 * TICKS_PER_MICROSECOND) /* other workers report cheap children in batches */
#define BUSY_STARTER_TICKS (2 * TICKS_PER_MICROSECOND)
#define HEAD_START (100 * TICKS_PER_MICROSECOND)
#define NAP_AFTER (200 * TICKS_PER_MICROSECOND)
#define PATIENCE (100000 * TICKS_PER_MICROSECOND)

/* Why the starter helps, in rising order of how long it will wait: to let cheap children finish, for the
 * limit on children below its ceiling, or for a limit on memory. */
typedef enum Aim { AIM_DRAIN, AIM_BELOW_LIMIT, AIM_SAVE_MEMORY } Aim;

typedef struct Goal {
    Aim aim;
    int64_t most;
    const atomic_long *measure; /* what must come down to `most`; NULL for the unfinished children */
    uint64_t patience;          /* ticks without progress, for AIM_SAVE_MEMORY */
} Goal;

static int64_t unfinished(const Run *run) { return task_unfinished(run->frame.children, run->frame.started); }

static int64_t backlog_of(const Run *run, const Goal *goal) {
    return goal->measure ? atomic_load_explicit(goal->measure, memory_order_relaxed) : unfinished(run);
}

/* Runs a descendant and those that it makes ready. Returns false at one that it should leave to others. */
ALWAYS_INLINE bool run_descendants(Thread *thread, Call *call, Ancestor *ancestor, Aim aim) {
    for (unsigned count = 0; call; count++) {
        const Profile *profile = profile_of(call->gear);
        /* Its first run shows whether it waits, so that run must not be nested in the starter. */
        if (UNLIKELY(profile_traits(profile) & PROFILE_UNTRIED) && aim != AIM_DRAIN) {
            blocked_threads_yield(thread, call);
            return true;
        }
        const bool may_nest = !(profile_traits(profile) & PROFILE_MAY_WAIT) &&
                              !gear_may_await_its_starter(call->gear) &&
                              (aim != AIM_DRAIN || profile_is_cheap(profile));
        if (!may_nest || count == CHECK_EVERY) {
            active_add(thread, call);
            return may_nest;
        }
        dispatch_call(thread, call, RUN_NESTED);
        call = thread->local.ready ? descendants_dispatch(thread, ancestor) : NULL;
    }
    return true;
}

/* Tasks that may not be nested in the starter need another thread, when no other worker is taking them. */
static bool yield_worker(Thread *thread) {
    static atomic_int lenders;
    if (!thread->worker || !active_has_work(thread->worker)) return false;
    const bool lends = lenders++ < worker_count();
    if (lends) blocked_threads_yield(thread, NULL);
    lenders--;
    return lends;
}

static bool should_give_up(const Goal *goal, uint64_t idle) {
    if (goal->aim == AIM_DRAIN) return idle > DRAIN_PATIENCE;
    return goal->aim == AIM_BELOW_LIMIT ? idle > GROW_AFTER : idle > goal->patience;
}

/* Returns whether the backlog came down to the goal. */
static bool work_towards(Thread *thread, Run *run, const Goal *goal) {
    const Aim aim = goal->aim;
    bool may_run = run_has_stack(thread);
    if (thread->worker) atomic_store_explicit(&thread->worker->closed_until, 0, memory_order_relaxed);
    Ancestor ancestor = ancestor_at(run->frame.children);
    uint64_t idle_since = clock_ticks();
    /* Tracked so that an endless task, which is always ready, cannot keep the starter here. */
    uint64_t progress_at = idle_since, latest = idle_since;
    for (int64_t fewest = backlog_of(run, goal), now = fewest; now > goal->most;
         now = backlog_of(run, goal)) {
        if (now < fewest) progress_at = latest;
        if (now < fewest && aim != AIM_BELOW_LIMIT) idle_since = progress_at;
        if (now < fewest) fewest = now;
        may_run &= thread->worker != NULL;
        Call *call = may_run ? descendants_take(thread->worker, &ancestor, OLDEST_FIRST) : NULL;
        if (may_run && !call && descendants_idle(thread, &ancestor, latest - idle_since))
            idle_since = clock_ticks();
        if (!call) call = descendants_dispatch(thread, &ancestor);
        if (call) {
            may_run = run_descendants(thread, call, &ancestor, aim);
            latest = idle_since = clock_ticks();
            /* The others ran out of work while the starter was busy. */
            if (aim == AIM_BELOW_LIMIT && unfinished(run) < goal->most / 4 && worker_count() > 1)
                return false;
            if (latest - progress_at > PATIENCE + goal->patience && backlog_of(run, goal) >= fewest)
                return false;
            continue;
        }
        latest = clock_ticks();
        if (should_give_up(goal, latest - idle_since) || runtime.is_stopping) return false;
        if (aim != AIM_SAVE_MEMORY || (may_run && latest - idle_since < NAP_AFTER && worker_count() > 1))
            continue;
        if (yield_worker(thread))
            latest = clock_ticks();
        else if (sleep_activity() <= 1)
            return backlog_of(run, goal) <= goal->most;
        else
            clock_nap(100);
    }
    return true;
}

/* A serial run decides for itself what runs at a par goto. */
static bool help_until(Thread *thread, Run *run, const Goal *goal) {
    if (serial_is_on() || backlog_of(run, goal) <= goal->most) return true;
    OBSERVE(throttle_begin, ());
    const bool is_reached = work_towards(thread, run, goal);
    OBSERVE(throttle_end, ());
    return is_reached;
}

static uint32_t drain(Thread *thread, Run *run) {
    Throttle *throttle = &run->throttle;
    const int64_t before = unfinished(run);
    help_until(thread, run, &(Goal){.aim = AIM_DRAIN});
    if (unfinished(run) <= before / 2 || !throttle->drain_interval)
        throttle->drain_interval = THROTTLE_FIRST_CHECK;
    else if (throttle->drain_interval < MOST_BETWEEN_DRAINS)
        throttle->drain_interval *= 2;
    return throttle->drain_interval;
}

static void get_ahead(Worker *worker, Run *run) {
    const uint64_t now = clock_ticks(), took = now - run->throttle.last_check_ticks;
    const uint64_t closed_until = atomic_load_explicit(&worker->closed_until, memory_order_relaxed);
    run->throttle.last_check_ticks = now;
    if (now < closed_until) return;
    const bool is_caught_up = !closed_until && took < CHECK_EVERY * BUSY_STARTER_TICKS &&
                              unfinished(run) < CHECK_EVERY + 2 * worker_count();
    if (is_caught_up || closed_until)
        atomic_store_explicit(&worker->closed_until, is_caught_up ? now + HEAD_START : 0,
                              memory_order_relaxed);
}

/* If the children may be waiting for the starter, it times out once, and not again until one finishes. */
static uint64_t patience_at_ceiling(const Run *run) {
    if (!claims_may_await_later_tasks()) return PATIENCE * (run->throttle.limit / CEILING);
    return run->throttle.finished_when_given_up == 1 + run->frame.started - unfinished(run) ? 0 : PATIENCE;
}

void throttle_check(Thread *thread, Run *run) {
    Throttle *throttle = &run->throttle;
    ThrottleState *state = &run->frame.children->throttle;
    if (!throttle->limit) state->limit = throttle->limit = state->limit ? state->limit : FIRST_LIMIT;
    if (throttle->has_expensive_child && thread->worker) get_ahead(thread->worker, run);
    throttle->until_check = throttle->has_expensive_child ? CHECK_EVERY : drain(thread, run);
    throttle->has_expensive_child = false;
    if (unfinished(run) <= throttle->limit) return;
    const bool is_at_ceiling = throttle->limit >= CEILING;
    const Goal goal = {.aim = is_at_ceiling ? AIM_SAVE_MEMORY : AIM_BELOW_LIMIT,
                       .most = throttle->limit - throttle->limit / 8,
                       .patience = is_at_ceiling ? patience_at_ceiling(run) : 0};
    if (help_until(thread, run, &goal)) return;
    if (is_at_ceiling) throttle->finished_when_given_up = 1 + run->frame.started - unfinished(run);
    if (throttle->limit < UINT32_MAX / 2) state->limit = throttle->limit *= 2;
}

/* Each worker may have one data gear, however large. */
static bool is_over_limit(const HeldMemory *held) {
    return held->bytes > held->limit && held->references > 1 + worker_count();
}

static uint64_t patience_for(const HeldMemory *held) {
    return PATIENCE << smaller(held->raises, MOST_DOUBLINGS);
}

/* The memory is needed for longer, or its tasks are waiting for the starter. */
static void raise_limit(HeldMemory *held) {
    if (!is_over_limit(held)) return;
    held->limit = 2 * held->bytes;
    held->raises++;
}

/* A producer that moves to another thread leaves its free blocks in the last one's arena. It is ahead of its
 * tasks, so it has time to return them. */
static void trim_after_move(const Thread *thread, HeldMemory *held) {
    if (held->producer == thread || clock_ticks() < held->no_trim_until) return;
    const uint64_t start = clock_ticks();
    if (held->producer) pool_trim_heap();
    held->producer = thread;
    held->no_trim_until = start + TRIM_EVERY + TRIM_REST_FACTOR * (clock_ticks() - start);
}

void throttle_check_bytes(Thread *thread, Run *run) {
    HeldMemory *held = run->frame.children->throttle.held;
    if (!is_over_limit(held)) return;
    trim_after_move(thread, held);
    const long one_each = held->bytes / held->references * (1 + worker_count()), low = held->limit / 8 * 7;
    const Goal goal = {AIM_SAVE_MEMORY, one_each > low ? one_each : low, &held->bytes, patience_for(held)};
    if (unfinished(run) <= worker_count() || !help_until(thread, run, &goal)) raise_limit(held);
}

/* They may have been queued for want of stack. Without a new allowance, so would all that they start. */
static void run_leftovers(Thread *thread, Run *run) {
    if (!thread_has_half_its_stack()) return;
    const uintptr_t floor = thread->stack_floor;
    run_mark_stack(thread);
    Ancestor ancestor = ancestor_at(run->frame.children);
    for (int turn = 0; turn < FIRST_LIMIT && thread->worker && unfinished(run); turn++) {
        Call *call = descendants_take(thread->worker, &ancestor, NEWEST_FIRST);
        if (!call || !run_descendants(thread, call, &ancestor, AIM_SAVE_MEMORY)) break;
    }
    thread->stack_floor = floor;
}

/* Over the limit, each level of a recursion runs what its child has left, so no more calls pile up. If those
 * wait for something else, the count still rises, and at twice the limit the starter waits. */
void throttle_check_calls(Thread *thread, Run *run) {
    static atomic_uint doublings;
    const int64_t first_limit = FIRST_CALL_LIMIT + (int64_t)worker_count() * 2 * CALL_COUNT_STEP;
    const int64_t count = atomic_load_explicit(&call_live_count, memory_order_relaxed);
    const unsigned doubled = doublings;
    if (doubled && count < first_limit) doublings = 0;
    const int64_t limit = first_limit << doubled;
    thread->local.has_added_calls = count > limit;
    if (count <= limit || unfinished(run) > FIRST_LIMIT / 2) return;
    run_leftovers(thread, run);
    const Goal goal = {AIM_SAVE_MEMORY, limit + limit / 2, &call_live_count,
                       claims_may_await_later_tasks() ? NAP_AFTER : PATIENCE};
    if (count > 2 * limit && !help_until(thread, run, &goal) && doubled < MOST_DOUBLINGS)
        doublings = doubled + 1;
}
