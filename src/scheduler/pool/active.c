#include "scheduler/pool/active.h"

#include "base/numbers.h"
#include "context/task/rank_hooks.h"
#include "scheduler/pool/blocking_pool.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/state/hooks.h"
#include "scheduler/state/profile.h"

enum { MOST_FROM_INBOX = 32 };

static void send_to_its_thread(Call *call, gears_place place) {
    if (place == GEARS_BLOCKING) {
        blocking_pool_submit(call);
        return;
    }
    if (!runtime.has_pinned_calls && call->finish) runtime.has_pinned_calls = true;
    Worker *worker = runtime.workers[(place - PLACE_FIRST_WORKER) % worker_count()];
    ready_queue_push(&worker->mailbox, call);
    sleep_wake_worker(worker);
}

/* Such a call is only passed on to a rank or the device, so a chain of launches needs no worker. */
static bool only_forwards(const Call *call, const CallExtra *extra) {
    return place_names_rank(extra->place) ||
           (extra->place == GEARS_GPU && !gear_places_loops(call->gear) && !extra->priority && !runtime.meta);
}

/* Returns false for a call that any worker may take from a deque. */
static bool send_elsewhere(Thread *thread, Call *call, const CallExtra *extra) {
    if (extra->priority && !runtime_has_priorities()) atomic_fetch_or(&runtime.slow_paths, SLOW_PRIORITIES);
    if (only_forwards(call, extra)) {
        scheduler_hooks.dispatch(thread, call, RUN_NESTED);
    } else if (extra->place >= GEARS_BLOCKING) {
        send_to_its_thread(call, extra->place);
    } else if (extra->priority) {
        ready_queue_push(&runtime.inbox, call);
        sleep_notify();
    } else {
        return false;
    }
    return true;
}

bool active_has_urgent_work(const Worker *worker) {
    return runtime_has_priorities() &&
           (ready_queue_top(&runtime.inbox) > 0 || ready_queue_top(&worker->mailbox) > 0);
}

void active_share(Call *call) {
    const gears_place place = call_place(call);
    if (place >= GEARS_BLOCKING && !place_names_rank(place)) {
        send_to_its_thread(call, place);
        return;
    }
    ready_queue_push(&runtime.inbox, call);
    sleep_notify();
}

/* A waiter looks for its children in its deque, so a single new call evicts the oldest to the inbox. */
static NEVER_INLINE void overflow(Worker *worker, Call *call) {
    if (!worker) ready_queue_push(&runtime.inbox, call);
    while (worker && !deque_owner_stage(&worker->deque, call, call->finish)) {
        Call *oldest = deque_steal(&worker->deque);
        if (oldest) ready_queue_push(&runtime.inbox, oldest);
    }
}

Call *active_dispatch(Thread *thread, bool keeps_one) {
    if (serial_is_on()) {
        serial_hold(thread);
        return NULL;
    }
    Worker *worker = thread->worker;
    Call *kept = NULL;
    bool has_added = false;
    for (Call *call; (call = thread->local.ready);) {
        thread->local.ready = call->next;
        if (UNLIKELY(call->has_extra) && send_elsewhere(thread, call, call_extra(call))) continue;
        if (keeps_one && worker && !kept) {
            kept = call;
            continue;
        }
        if (!worker || UNLIKELY(!deque_owner_stage(&worker->deque, call, call->finish)))
            overflow(!has_added && !thread->local.ready ? worker : NULL, call);
        has_added = true;
    }
    if (has_added) {
        if (worker) deque_owner_publish(&worker->deque);
        sleep_notify();
    }
    if (LIKELY(!kept || !active_has_urgent_work(worker))) return kept;
    call_make_ready(&thread->local, kept);
    return active_dispatch(thread, false);
}

void active_queue_ready(Thread *thread) {
    Call *call = thread->local.ready;
    Worker *worker = thread->worker;
    if (call->next || call->has_extra || !worker || serial_is_on() ||
        !deque_owner_stage(&worker->deque, call, call->finish)) {
        active_dispatch(thread, false);
        return;
    }
    thread->local.ready = NULL;
    deque_owner_publish(&worker->deque);
    sleep_notify();
}

/* The rest of a batch goes to the worker's empty deque, oldest at the bottom. */
static Call *take_from_inbox(Worker *worker) {
    const size_t share = runtime.inbox.count / (size_t)worker_count() + 1;
    Call *first = ready_queue_take(&runtime.inbox, smaller(share, MOST_FROM_INBOX));
    if (!first || !first->next) return first;
    Call *rest[MOST_FROM_INBOX];
    size_t count = 0;
    for (Call *call = first->next; call; call = call->next) rest[count++] = call;
    while (count--) deque_owner_stage(&worker->deque, rest[count], rest[count]->finish);
    deque_owner_publish(&worker->deque);
    sleep_notify();
    return first;
}

/* In a deque over half full, the newest call may be the one that is filling it, so the oldest goes first. */
ALWAYS_INLINE Call *take_own(Worker *worker) {
    Call *oldest =
        UNLIKELY(deque_owner_size(&worker->deque) > DEQUE_SLOTS / 2) ? deque_steal(&worker->deque) : NULL;
    return oldest ? oldest : deque_owner_pop(&worker->deque);
}

static NEVER_INLINE Call *take_by_priority(Worker *worker) {
    const int64_t pinned = ready_queue_top(&worker->mailbox), shared = ready_queue_top(&runtime.inbox);
    Call *call = NULL;
    if (pinned < 0 && shared <= 0) call = take_own(worker);
    if (!call && pinned < 0 && shared < 0) call = active_steal(worker, NULL);
    if (call) return call;
    if (pinned >= shared) return ready_queue_take(&worker->mailbox, 1);
    return deque_owner_size(&worker->deque) ? ready_queue_take(&runtime.inbox, 1) : take_from_inbox(worker);
}

Call *active_take(Worker *worker) {
    if (LIKELY(ready_queue_is_empty(&worker->mailbox) && ready_queue_is_empty(&runtime.inbox)))
        return take_own(worker);
    return take_by_priority(worker);
}

Call *active_take_oldest(Worker *worker) {
    if (active_has_urgent_work(worker)) return active_take(worker);
    for (int tries = 0; tries < 3; tries++) {
        const unsigned turn = worker->fair_turn++ % 3;
        ReadyQueue *queue = turn == 1 ? &runtime.inbox : &worker->mailbox;
        Call *call = turn == 0                     ? deque_steal(&worker->deque)
                     : ready_queue_top(queue) >= 0 ? ready_queue_take(queue, 1)
                                                   : NULL;
        if (call) return call;
    }
    return active_take(worker);
}

static Call *steal_from(Worker *victim, Ancestor *ancestor) {
    const uint64_t closed_until = atomic_load_explicit(&victim->closed_until, memory_order_relaxed);
    if (UNLIKELY(closed_until) && clock_ticks() < closed_until) return NULL;
    Deque *deque = &victim->deque;
    const int64_t top = deque->top;
    const int64_t size = deque->bottom - top;
    if (size > 0 && ancestor && !task_descends(deque_task_at(deque, top), ancestor)) return NULL;
    Call *call = size > 0 ? deque_steal_at(deque, top) : NULL;
    if (size <= 1) spawn_requests_make_if_due(&victim->spawn_requests);
    return call;
}

Call *active_steal(Worker *worker, Ancestor *ancestor) {
    const int count = worker_count();
    for (int tries = 0, victim = worker->last_victim; tries < count; tries++, victim++) {
        if (victim >= count) victim = 0;
        Call *call = victim == worker->index ? NULL : steal_from(runtime.workers[victim], ancestor);
        if (!call) continue;
        worker->last_victim = victim;
        const size_t steals = atomic_load_explicit(&worker->steals, memory_order_relaxed);
        atomic_store_explicit(&worker->steals, steals + 1, memory_order_relaxed);
        return call;
    }
    return NULL;
}

bool active_has_work(const Worker *worker) {
    if (worker && !ready_queue_is_empty(&worker->mailbox)) return true;
    for (int index = 0; index < worker_count(); index++) {
        if (!deque_is_empty(&runtime.workers[index]->deque)) return true;
        /* The caller may be about to sleep, and then could not ask later. */
        spawn_requests_make(&runtime.workers[index]->spawn_requests);
    }
    return !ready_queue_is_empty(&runtime.inbox) || scheduler_hooks.has_open_loop();
}

bool active_has_any_work(void) {
    for (int index = 0; index < worker_count(); index++)
        if (!ready_queue_is_empty(&runtime.workers[index]->mailbox)) return true;
    return active_has_work(NULL);
}
