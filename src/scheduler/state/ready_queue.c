#include "scheduler/state/ready_queue.h"

static bool ranked_is_first(const ReadyQueue *queue) {
    return queue->ranked && (!queue->first || queue->ranked->rank < 0);
}

static void note_top(ReadyQueue *queue) {
    const int priority = ranked_is_first(queue) ? (int)-queue->ranked->rank : 0;
    atomic_store_explicit(&queue->top_priority, priority, memory_order_relaxed);
}

void ready_queue_push(ReadyQueue *queue, Call *call) {
    CallExtra *extra = call_extra(call);
    call->next = NULL;
    spin_lock(&queue->lock);
    if (extra && extra->priority) {
        extra->by_priority = (HeapNode){.rank = -(int64_t)extra->priority, .serial = queue->next_serial++};
        extra->call = call;
        heap_push(&queue->ranked, &extra->by_priority);
    } else {
        *(queue->first ? &queue->last->next : &queue->first) = call;
        queue->last = call;
    }
    note_top(queue);
    queue->count++;
    spin_unlock(&queue->lock);
}

Call *ready_queue_take(ReadyQueue *queue, size_t most) {
    if (ready_queue_is_empty(queue)) return NULL;
    spin_lock(&queue->lock);
    Call *taken = queue->first;
    size_t count = taken != NULL;
    if (ranked_is_first(queue)) {
        taken = CONTAINER_OF(heap_pop(&queue->ranked), CallExtra, by_priority)->call;
        count = 1;
    } else if (taken) {
        Call *last = taken;
        for (; count < most && last->next; count++) last = last->next;
        queue->first = last->next;
        last->next = NULL;
    }
    note_top(queue);
    atomic_store_explicit(&queue->count, queue->count - count, memory_order_relaxed);
    spin_unlock(&queue->lock);
    return taken;
}

static Call *take_ranked_if(ReadyQueue *queue, size_t reach, CallFilter *filter, void *argument) {
    Call *taken = NULL, *refused = NULL;
    for (; !taken && queue->ranked && reach; reach--) {
        Call *call = CONTAINER_OF(heap_pop(&queue->ranked), CallExtra, by_priority)->call;
        if (filter(call, argument)) {
            taken = call;
        } else {
            call->next = refused;
            refused = call;
        }
    }
    for (Call *call; (call = refused); call->next = NULL) {
        refused = call->next;
        heap_push(&queue->ranked, &call_known_extra(call)->by_priority);
    }
    return taken;
}

static Call *take_unranked_if(ReadyQueue *queue, size_t reach, CallFilter *filter, void *argument) {
    for (Call *call = queue->first, *before = NULL; call && reach;
         before = call, call = call->next, reach--) {
        if (!filter(call, argument)) continue;
        *(before ? &before->next : &queue->first) = call->next;
        if (!call->next) queue->last = before;
        return call;
    }
    return NULL;
}

Call *ready_queue_take_if(ReadyQueue *queue, size_t reach, CallFilter *filter, void *argument) {
    if (ready_queue_is_empty(queue)) return NULL;
    spin_lock(&queue->lock);
    const bool ranked_goes_first = ranked_is_first(queue);
    Call *taken = (ranked_goes_first ? take_ranked_if : take_unranked_if)(queue, reach, filter, argument);
    if (!taken)
        taken = (ranked_goes_first ? take_unranked_if : take_ranked_if)(queue, reach, filter, argument);
    note_top(queue);
    if (taken) atomic_store_explicit(&queue->count, queue->count - 1, memory_order_relaxed);
    spin_unlock(&queue->lock);
    return taken;
}
