#include "scheduler/throttle.h"

#include "base/clock.h"
#include "scheduler/active.h"
#include "scheduler/sleep.h"
#include "scheduler/wait.h"
#include "scheduler/worker.h"

enum { FIRST_LIMIT = 1024, CEILING = 1 << 15, CHECK_EVERY = 32, MOST_BETWEEN_DRAINS = 4096 };
#define GROW_AFTER (3 * TICKS_PER_MICROSECOND)
#define DRAIN_PATIENCE (20 * TICKS_PER_MICROSECOND) /* other workers report cheap children in batches */
#define BUSY_STARTER_TICKS (2 * TICKS_PER_MICROSECOND)
#define HEAD_START (100 * TICKS_PER_MICROSECOND)
#define NAP_AFTER (200 * TICKS_PER_MICROSECOND)
#define PATIENCE (100000 * TICKS_PER_MICROSECOND)

typedef enum Aim { AIM_DRAIN, AIM_BELOW_LIMIT } Aim;

static int64_t unfinished(const Run *run) { return task_unfinished(run->frame.children, run->frame.started); }

/* Runs a call and those that it makes ready. Gives false if it meets one that it should leave to others. */
static bool run_for_others(Thread *thread, Call *call, Aim aim) {
    for (unsigned count = 0; call; count++) {
        /* Its first run shows whether it waits, and must not do so on top of the starter. */
        if (UNLIKELY(wait_may_be_hidden(call) && !profile_peek(call->gear))) {
            if (aim == AIM_DRAIN)
                active_add(thread, call);
            else
                wait_for_turn_after(thread, call);
            return aim != AIM_DRAIN;
        }
        const bool is_welcome =
            run_may_nest(call) && (aim != AIM_DRAIN || profile_is_cheap(profile_of(call->gear)));
        if (!is_welcome || count == CHECK_EVERY) {
            active_add(thread, call);
            return is_welcome;
        }
        run_call(thread, call, RUN_NESTED);
        call = thread->local.ready ? active_dispatch(thread, true) : NULL;
    }
    return true;
}

static bool should_give_up(const Run *run, Aim aim, uint64_t idle) {
    if (aim == AIM_DRAIN) return idle > DRAIN_PATIENCE;
    if (run->throttle.limit < CEILING) return idle > GROW_AFTER;
    if (sleep_activity() <= 1) return true;
    if (!claims_may_await_later_tasks()) return idle > PATIENCE * (run->throttle.limit / CEILING);
    /* They may be waiting for the starter, so one wait in vain is enough. */
    return idle > PATIENCE ||
           run->throttle.finished_when_given_up == 1 + run->frame.started - unfinished(run);
}

/* Gives whether the children came down to `goal`. */
static bool help_until(Thread *thread, Run *run, int64_t goal, Aim aim) {
    bool may_run = thread->worker && run_has_stack(thread);
    if (thread->worker) atomic_store_explicit(&thread->worker->closed_until, 0, memory_order_relaxed);
    uint64_t idle_since = clock_ticks();
    /* Counted so that an endless task, which is always ready, cannot keep the starter here. */
    uint64_t progress_at = idle_since, latest = idle_since;
    for (int64_t fewest = unfinished(run), now = fewest; now > goal; now = unfinished(run)) {
        if (now < fewest) progress_at = latest;
        if (now < fewest && (aim == AIM_DRAIN || run->throttle.limit >= CEILING)) idle_since = progress_at;
        if (now < fewest) fewest = now;
        Call *call = may_run ? active_take_oldest(thread->worker) : NULL;
        if (may_run && !call) call = worker_look(thread, &idle_since);
        if (call) {
            may_run = run_for_others(thread, call, aim);
            latest = idle_since = clock_ticks();
            /* The others ran out of work while the starter was busy. */
            if (aim == AIM_BELOW_LIMIT && run->throttle.limit < CEILING && unfinished(run) < goal / 4 &&
                worker_count() > 1)
                return false;
            if (idle_since - progress_at > PATIENCE && unfinished(run) >= fewest) return false;
            continue;
        }
        latest = clock_ticks();
        const uint64_t idle = latest - idle_since;
        if (should_give_up(run, aim, idle) || runtime.is_stopping) return false;
        if (idle > NAP_AFTER || (!may_run && run->throttle.limit >= CEILING)) clock_nap(100);
    }
    return true;
}

static uint32_t drain(Thread *thread, Run *run) {
    Throttle *throttle = &run->throttle;
    const int64_t before = unfinished(run);
    help_until(thread, run, 0, AIM_DRAIN);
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

void throttle_check(Thread *thread, Run *run) {
    Throttle *throttle = &run->throttle;
    Task *children = run->frame.children;
    if (!throttle->limit) throttle->limit = children->detail ? (uint32_t)children->detail : FIRST_LIMIT;
    if (throttle->has_dear_child && thread->worker) get_ahead(thread->worker, run);
    throttle->until_check = throttle->has_dear_child ? CHECK_EVERY : drain(thread, run);
    throttle->has_dear_child = false;
    if (unfinished(run) <= throttle->limit ||
        help_until(thread, run, throttle->limit - throttle->limit / 8, AIM_BELOW_LIMIT))
        return;
    if (throttle->limit >= CEILING)
        throttle->finished_when_given_up = 1 + run->frame.started - unfinished(run);
    if (throttle->limit < UINT32_MAX / 2) children->detail = throttle->limit *= 2;
}
