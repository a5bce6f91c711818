/* An emergency reserve of memory: address space that is mapped early, and untouched until the system refuses
 * an allocation. Any thread may call.
 *
 * Starting or ending a task cannot be undone half way, so the runtime's own records then come from here. New
 * work is refused until the reserve has been refilled. It grows with the pool's slabs, since cancelling tasks
 * takes about as much memory as they hold. */
#ifndef GEARS_RESERVE_H
#define GEARS_RESERVE_H

#include "base/hints.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct ReserveState {
    APART atomic_bool is_full, has_lent;
} ReserveState;

extern HIDDEN ReserveState reserve_state;

ALWAYS_INLINE bool reserve_is_low(void) {
    return !atomic_load_explicit(&reserve_state.is_full, memory_order_relaxed);
}

/* Gives whether it is full now. */
bool reserve_fill(void);

/* For when the work that ran short has ended. Its slabs are free but stay mapped, so a
 * reserve that cannot be filled counts as full if it is enough for a small program. */
void reserve_make_do(void);

/* The slabs have grown by so much. */
void reserve_expect(size_t bytes);

/* A zero-filled block aligned as by memory_new, or NULL. */
void *reserve_take(size_t bytes);
void reserve_give_back(void *block);
size_t reserve_size_of(const void *block);

bool reserve_contains(const void *address);
ALWAYS_INLINE bool reserve_owns(const void *address) {
    return UNLIKELY(atomic_load_explicit(&reserve_state.has_lent, memory_order_relaxed)) &&
           reserve_contains(address);
}

/* Fresh pages that are aligned to their size, a power of two, and are never given back; or NULL. */
void *reserve_take_region(size_t bytes);

/* Around a fork. */
void reserve_lock(void);
void reserve_unlock(void);

#endif
