/* The ready calls of a serial run, and the seeded choice among them. The caller holds a lock. */
#ifndef GEARS_SERIAL_POOL_H
#define GEARS_SERIAL_POOL_H

#include "scheduler/state/ready_queue.h"

/* Without a seed it keeps close to program order. */
typedef struct SerialPool {
    ReadyQueue ranked;      /* calls with a priority */
    Call **calls;           /* the others, as a stack, so that a recursion stays small */
    size_t count, capacity; /* from `calls` on */
    size_t spent;           /* the unused slots before `calls`, left by taking the oldest */
    size_t first_fresh;     /* those from here on have come since the last choice */
    uint64_t picks;
    /* A seed also chooses the window and the eagerness, since no single setting finds every bug. */
    bool has_seed;
    uint64_t random;
    size_t window;      /* a choice is among this many of the newest calls */
    unsigned eagerness; /* in 16ths: the chance that a par goto runs a call before it returns */
} SerialPool;

typedef bool SerialFilter(const Call *call, const void *argument);

void serial_pool_seed(SerialPool *pool, uint64_t seed);

/* From 0 to bound - 1; 0 without a seed. */
size_t serial_pool_draw(SerialPool *pool, size_t bound);

void serial_pool_add(SerialPool *pool, Call *call);

ALWAYS_INLINE bool serial_pool_is_empty(const SerialPool *pool) {
    return !pool->count && ready_queue_is_empty(&pool->ranked);
}

/* NULL if there is no call; with a filter, also when the next choice should be a call that it refuses. */
Call *serial_pool_take(SerialPool *pool, SerialFilter *filter, const void *argument);

/* The pool must be empty. */
void serial_pool_free(SerialPool *pool);

#endif
