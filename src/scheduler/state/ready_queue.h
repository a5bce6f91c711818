/* A locked queue of ready calls, for a worker's mailbox or the inbox (see active.h): highest priority first,
 * then first in, first out. Thread-safe. All zeros is empty. */
#ifndef GEARS_READY_QUEUE_H
#define GEARS_READY_QUEUE_H

#include "context/deps/call.h"

typedef struct ReadyQueue {
    APART SpinLock lock;
    atomic_size_t count; /* incremented with sequential consistency, for the sleep protocol */
    atomic_int top_priority;
    Call *first, *last; /* of priority 0 */
    HeapNode *ranked;   /* the rest */
    uint64_t next_serial;
} ReadyQueue;

ALWAYS_INLINE bool ready_queue_is_empty(const ReadyQueue *queue) { return !queue->count; }

/* INT64_MIN if it is empty. */
ALWAYS_INLINE int64_t ready_queue_top(const ReadyQueue *queue) {
    if (ready_queue_is_empty(queue)) return INT64_MIN;
    return atomic_load_explicit(&queue->top_priority, memory_order_relaxed);
}

void ready_queue_push(ReadyQueue *queue, Call *call);

/* Takes one call, or up to `most` of priority 0, linked by `next`. NULL if it is empty. */
Call *ready_queue_take(ReadyQueue *queue, size_t most);

/* Takes the first call that the filter accepts, among the first `reach` of each kind. The filter runs under
 * the queue's lock. */
typedef bool CallFilter(const Call *call, void *argument);
Call *ready_queue_take_if(ReadyQueue *queue, size_t reach, CallFilter *filter, void *argument);

#endif
