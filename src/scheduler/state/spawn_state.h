/* What the scheduler keeps for the spawns of gears_spawn.h: each thread's memory for them, and the way by
 * which a thief asks a worker's thread to share some.
 *
 * Invariant: a thread's `limit` is not NULL only while its worker's `limit` points at it. Both are cleared
 * together under the worker's lock, so no thief writes to the storage of a thread that has ended. */
#ifndef GEARS_SPAWN_STATE_H
#define GEARS_SPAWN_STATE_H

#include "base/clock.h"
#include "base/spin.h"
#include "context/gears_spawn.h"
#include "scheduler/state/thread_status.h"

typedef struct SpawnMemory {
    char *first, *end;
    uint64_t paid_until; /* ticks; each spawn that is shared moves it on, which bounds what sharing costs */
} SpawnMemory;

/* A waiter runs tasks on up to half of its stack, so a direct form stops short of that. */
ALWAYS_INLINE void spawn_mark_floor(void) {
    if (UNLIKELY(!gears_spawns.floor)) gears_spawns.floor = (char *)thread_stack_quarter();
}

typedef struct SpawnRequests {
    _Atomic(char **) limit;
    _Atomic(uint64_t) not_before; /* ticks */
    SpinLock lock;
} SpawnRequests;

static inline void spawn_requests_clear_limit(SpawnRequests *requests) {
    spin_lock(&requests->lock);
    char **limit = atomic_load_explicit(&requests->limit, memory_order_relaxed);
    if (limit) __atomic_store_n(limit, NULL, __ATOMIC_RELAXED);
    atomic_store_explicit(&requests->limit, NULL, memory_order_relaxed);
    spin_unlock(&requests->lock);
}

/* The owner's next spawn, or sync of several, takes the slow path. */
ALWAYS_INLINE void spawn_requests_make(SpawnRequests *requests) {
    if (UNLIKELY(requests->limit)) spawn_requests_clear_limit(requests);
}

/* For a thief that has found the worker's deque empty. */
ALWAYS_INLINE void spawn_requests_make_if_due(SpawnRequests *requests) {
    if (UNLIKELY(atomic_load_explicit(&requests->limit, memory_order_relaxed)) &&
        clock_ticks() >= atomic_load_explicit(&requests->not_before, memory_order_relaxed))
        spawn_requests_clear_limit(requests);
}

/* The caller runs the worker. Its spawns are quick from now on, until a thief asks. */
static inline void spawn_requests_await(SpawnRequests *requests, char *limit, uint64_t not_before) {
    spin_lock(&requests->lock);
    __atomic_store_n(&gears_spawns.limit, limit, __ATOMIC_RELAXED);
    atomic_store_explicit(&requests->not_before, not_before, memory_order_relaxed);
    requests->limit = &gears_spawns.limit;
    spin_unlock(&requests->lock);
}

#endif
