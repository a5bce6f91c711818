#include "scheduler/worker/wait_loop.h"

#include "base/clock.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/pool/thread_pool.h"
#include "scheduler/worker/descendants.h"
#include "scheduler/worker/dispatch.h"

#define DIG_AFTER (20 * TICKS_PER_MICROSECOND)
#define BLOCK_AFTER (100 * TICKS_PER_MICROSECOND)
#define NAP_LONGER_AFTER (5000 * TICKS_PER_MICROSECOND)
#define PATIENCE (1000000 * TICKS_PER_MICROSECOND)
#define TURN (100000 * TICKS_PER_MICROSECOND)
enum { SHORT_NAP = 30, LONG_NAP = 500, PICKS_IN_A_TURN = 256 };

/* The waiters that keep their worker with nothing to run. `round` changes whenever that set does. */
static struct {
    APART SpinLock lock;
    int count;
    int confirmed; /* those that found nothing in a search made wholly within this round */
    uint64_t round;
} idlers;

typedef struct Idleness {
    uint64_t since; /* ticks; 0 while there is work */
    bool has_dug, is_counted;
    uint64_t round, confirmed_round;
} Idleness;

static void count_idler(Idleness *idleness, bool is_counted) {
    if (LIKELY(idleness->is_counted == is_counted)) return;
    idleness->is_counted = is_counted;
    spin_lock(&idlers.lock);
    idlers.count += is_counted ? 1 : -1;
    idlers.confirmed = 0;
    idleness->round = ++idlers.round;
    spin_unlock(&idlers.lock);
}

/* After a search that found nothing. A preempted waiter has not confirmed, so it is not taken for idle. */
static bool all_are_idle(Idleness *idleness) {
    spin_lock(&idlers.lock);
    const bool is_everyone = idlers.count + sleep_sleeper_count() >= worker_count();
    if (!is_everyone && idlers.confirmed) {
        idlers.confirmed = 0;
        idlers.round++;
    }
    if (is_everyone && idleness->round == idlers.round && idleness->confirmed_round != idlers.round) {
        idleness->confirmed_round = idlers.round;
        idlers.confirmed++;
    }
    idleness->round = idlers.round;
    const bool all_agree = idlers.confirmed == idlers.count;
    spin_unlock(&idlers.lock);
    return all_agree;
}

static bool should_block(Worker *worker, Idleness *idleness, uint64_t idle) {
    if (!ready_queue_is_empty(&worker->mailbox) || thread_pool_reserve(worker)) return true;
    if (!idleness->is_counted && worker_count() > 1) {
        count_idler(idleness, true);
        return false;
    }
    if (worker_count() == 1 || all_are_idle(idleness) || (idle > PATIENCE && active_has_any_work()))
        return true;
    clock_nap(idle < NAP_LONGER_AFTER ? SHORT_NAP : LONG_NAP);
    return false;
}

static bool is_other(const Call *call, void *ancestor) { return !task_descends(call->finish, ancestor); }

static bool others_are_ready(Worker *worker, Ancestor *ancestor) {
    const int64_t top = worker->deque.top;
    if (top < worker->deque.own_bottom && !task_descends(deque_task_at(&worker->deque, top), ancestor))
        return true;
    Call *call = ready_queue_take_if(&worker->mailbox, 1, is_other, ancestor);
    if (!call) call = ready_queue_take_if(&runtime.inbox, 1, is_other, ancestor);
    if (call) active_share(call);
    return call;
}

/* A time slice: a gear whose waits never run out of work must not starve the other tasks. Each slice that
 * ends by forcing an extra thread makes the next longer. */
static NEVER_INLINE bool should_yield(Worker *worker, Run *run, Ancestor *ancestor) {
    static atomic_uint forced;
    const uint64_t now = clock_ticks();
    if (run->state.wait_picks == PICKS_IN_A_TURN) run->turn_began = now;
    run->state.wait_picks = PICKS_IN_A_TURN; /* only the first multiple begins a turn */
    if (now - run->turn_began < TURN || !others_are_ready(worker, ancestor)) return false;
    if (!thread_pool_reserve(worker)) {
        if (now - run->turn_began < TURN * (1 + forced)) return false;
        forced++;
    }
    run->turn_began = now;
    worker_owes_fairness(worker, worker->last_fair_ticks + TURN);
    return true;
}

/* Returns the oldest descendant instead of `next`, when fairness calls for that. A short wait in program
 * order starves none. */
static Call *pick(Thread *thread, Ancestor *ancestor, Call *next, bool keeps_order) {
    const bool is_fair_turn = !keeps_order && worker_picks_oldest(thread->worker);
    if (next && !is_fair_turn) return next;
    if (next) active_add(thread, next);
    return descendants_take(thread->worker, ancestor, is_fair_turn ? OLDEST_FIRST : NEWEST_FIRST);
}

/* The children of such a gear may all be ready, though what a later one starts depends on an earlier one. Run
 * first, the later one would block in its own wait, and take a thread. */
static bool passes_writes(const gears_gear *gear) {
    for (unsigned index = 0; gear && index < gear->data_count; index++)
        if (gear->data_parameters[index]->is_passed && gear->data_parameters[index]->mode != GEARS_IN)
            return true;
    return false;
}

/* Whether the call may run for long, and has no claim on what a touch waits for. */
static bool is_detour(const Call *call, const Range *needed) {
    const Profile *profile = profile_of(call->gear);
    if (atomic_load_explicit(&profile->is_brief, memory_order_relaxed) ||
        profile_traits(profile) & PROFILE_STARTS || (call->has_extra && call_known_extra(call)->iterates))
        return false;
    const Block touched = {(uintptr_t)needed->data->memory + needed->offset, needed->bytes, NO_PITCH};
    for (unsigned index = 0; index < call->gear->data_count; index++)
        if (call->claims[index].data == needed->data && parts_overlap(call_block(call, index), touched))
            return false;
    return true;
}

/* On top of the waiter a detour would delay all that comes after the touch. So the oldest descendant goes
 * first, as in the serial program. Returns true if that is a detour too, and another thread can take it. */
static NEVER_INLINE bool leaves_detour(Thread *thread, const Wait *wait, Ancestor *ancestor, Call **call) {
    const Range *needed = wait->touch->range;
    if (!needed || !is_detour(*call, needed)) return false;
    active_add(thread, *call);
    *call = descendants_take(thread->worker, ancestor, OLDEST_FIRST);
    return *call && is_detour(*call, needed) && worker_count() > 1 &&
           (!wait->frame->outer || thread_pool_reserve(thread->worker));
}

Call *wait_loop_run(Thread *thread, const Wait *wait) {
    const Frame *frame = wait->frame;
    Run *run = CONTAINER_OF(frame, Run, frame);
    const bool is_external = !frame->outer;
    Ancestor ancestor = ancestor_at(frame->children);
    Idleness idleness = {0};
    Call *call = NULL, *resumption = NULL;
    const bool is_ordered = passes_writes(frame->context.gear);
    if (is_ordered) descendants_reverse(thread->worker, &ancestor);
    while (wait_is_unfinished(wait) && thread->worker && !runtime.is_stopping) {
        Worker *worker = thread->worker;
        if (is_external && !ready_queue_is_empty(&worker->mailbox)) break;
        if (!idleness.since && ++run->state.wait_picks % PICKS_IN_A_TURN == 0 &&
            should_yield(worker, run, &ancestor))
            break;
        call = pick(thread, &ancestor, call, is_ordered && run->state.wait_picks < PICKS_IN_A_TURN);
        const uint64_t idle = call || !idleness.since ? 0 : clock_ticks() - idleness.since;
        if (idle > (idleness.has_dug ? BLOCK_AFTER : DIG_AFTER)) {
            idleness.has_dug = true;
            call = descendants_dig(worker, &ancestor);
            if (!call && !is_external && (resumption = descendants_dig(worker, NULL))) break;
            if (!call && idle > BLOCK_AFTER && (is_external || should_block(worker, &idleness, idle))) break;
        }
        if (UNLIKELY(wait->touch) && call && leaves_detour(thread, wait, &ancestor, &call)) break;
        if (call && !wait_may_nest(wait, call)) break;
        if (call || descendants_idle(thread, &ancestor, idle)) {
            count_idler(&idleness, false);
            idleness = (Idleness){0};
        } else if (!idleness.since) {
            idleness.since = clock_ticks();
        }
        thread->inline_count += call != NULL;
        if (call) dispatch_call(thread, call, RUN_NESTED);
        call = descendants_dispatch(thread, &ancestor);
    }
    count_idler(&idleness, false);
    if (call) active_add(thread, call);
    return resumption;
}
