/* A deque slot's Task is tested before its call is taken. If taking it succeeds, the call was there all
 * along, so its Task was alive and the test was right. */
#include "scheduler/worker/descendants.h"

#include "context/task/rank_hooks.h"
#include "scheduler/exec/iterate.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/worker/worker.h"

enum { FRONT = 8, DIGGING_REACH = 1024 };

/* With no ancestor, whether it is a resumption's. */
static bool is_wanted(const Task *task, Ancestor *ancestor) {
    return ancestor ? task_descends(task, ancestor) : !task;
}

static bool call_is_wanted(const Call *call, void *ancestor) { return is_wanted(call->finish, ancestor); }

/* The newest index from `top` on that is wanted, or one below `top`. Neighbours are often siblings. */
static int64_t find_newest(const Deque *deque, int64_t top, int64_t bottom, Ancestor *ancestor) {
    const Task *unwanted = NULL;
    while (--bottom >= top) {
        const Task *task = deque_task_at(deque, bottom);
        if ((!task || task != unwanted) && is_wanted(task, ancestor)) break;
        unwanted = task;
    }
    return bottom;
}

static Call *take_newest(Deque *deque, Ancestor *ancestor) {
    const int64_t top = deque->own_bottom - deque_owner_size(deque);
    const int64_t index = find_newest(deque, top, deque->own_bottom, ancestor);
    if (index < top) return NULL;
    if (index == deque->own_bottom - 1) return deque_owner_pop(deque);
    Call *call = deque_owner_remove(deque, index);
    sleep_notify();
    return call;
}

/* Moves the calls above the newest wanted one to the inbox, until it comes to one that is wanted. */
static NEVER_INLINE Call *dig_for_oldest(Deque *deque, int64_t top, int64_t bottom, Ancestor *ancestor) {
    const int64_t last = find_newest(deque, top, bottom, ancestor);
    for (Call *call; deque->top <= last && (call = deque_steal(deque));) {
        if (call_is_wanted(call, ancestor)) return call;
        active_share(call);
    }
    return NULL;
}

/* It tries again after losing to a thief, since a search of the other deques would cost far more. */
ALWAYS_INLINE Call *take_oldest(Deque *deque, Ancestor *ancestor) {
    for (;;) {
        const int64_t top = deque->top, bottom = deque->bottom;
        if (top >= bottom) return NULL;
        if (!is_wanted(deque_task_at(deque, top), ancestor))
            return dig_for_oldest(deque, top, bottom, ancestor);
        Call *call = deque_steal_at(deque, top);
        if (call) return call;
    }
}

static Call *take_queued(Worker *worker, Ancestor *ancestor, size_t reach) {
    const bool inbox_is_first = ready_queue_top(&runtime.inbox) > ready_queue_top(&worker->mailbox);
    Call *call = inbox_is_first ? ready_queue_take_if(&runtime.inbox, reach, call_is_wanted, ancestor) : NULL;
    if (!call) call = ready_queue_take_if(&worker->mailbox, reach, call_is_wanted, ancestor);
    if (!call && !inbox_is_first) call = ready_queue_take_if(&runtime.inbox, reach, call_is_wanted, ancestor);
    return call;
}

/* From each queue in turn, so that none is starved. */
static Call *take_in_turn(Worker *worker, Ancestor *ancestor) {
    const unsigned turn = worker->fair_turn++ % 3;
    ReadyQueue *queue = turn == 1 ? &runtime.inbox : &worker->mailbox;
    Call *call = turn && ready_queue_top(queue) >= 0
                     ? ready_queue_take_if(queue, FRONT, call_is_wanted, ancestor)
                     : NULL;
    return call ? call : take_oldest(&worker->deque, ancestor);
}

Call *descendants_take(Worker *worker, Ancestor *ancestor, SearchOrder order) {
    const bool queues_go_first =
        active_has_urgent_work(worker) || (order == NEWEST_FIRST && ready_queue_top(&worker->mailbox) >= 0);
    Call *call = UNLIKELY(queues_go_first) ? take_queued(worker, ancestor, FRONT) : NULL;
    if (!call)
        call = order == NEWEST_FIRST ? take_newest(&worker->deque, ancestor) : take_in_turn(worker, ancestor);
    if (call) return call;
    const bool queues_go_last = ready_queue_top(&runtime.inbox) < 0;
    if (!queues_go_last) call = take_queued(worker, ancestor, FRONT);
    if (!call) call = active_steal(worker, ancestor);
    return !call && queues_go_last ? take_queued(worker, ancestor, FRONT) : call;
}

Call *descendants_dig(Worker *worker, Ancestor *ancestor) {
    Call *call = take_queued(worker, ancestor, DIGGING_REACH);
    for (int index = 0; !call && index < worker_count(); index++) {
        Worker *owner = runtime.workers[index];
        if (owner == worker)
            call = take_newest(&owner->deque, ancestor);
        else if (clock_ticks() >= owner->closed_until)
            call = take_oldest(&owner->deque, ancestor);
    }
    return call;
}

void descendants_reverse(Worker *worker, Ancestor *ancestor) {
    Deque *deque = &worker->deque;
    const int64_t top = deque->top;
    int64_t first = deque->own_bottom;
    while (first > top && task_descends(deque_task_at(deque, first - 1), ancestor)) first--;
    if (deque->own_bottom - first < 2) return;
    deque_owner_reverse(deque, first);
    sleep_notify();
}

Call *descendants_dispatch(Thread *thread, Ancestor *ancestor) {
    Call *call = thread->local.ready ? active_dispatch(thread, true) : NULL;
    if (!call || task_descends(call->finish, ancestor)) return call;
    active_add(thread, call);
    return NULL;
}

bool descendants_idle(Thread *thread, Ancestor *ancestor, uint64_t idle_ticks) {
    if (UNLIKELY(rank_hooks)) rank_hooks->poll();
    const bool has_worked = !thread->local.ready && loops_help(thread, idle_ticks, ancestor);
    if (!has_worked && !thread->local.ready) worker_pause();
    return has_worked;
}
