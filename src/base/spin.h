/* A spin lock, for short critical sections. All zeros is unlocked. */
#ifndef GEARS_SPIN_H
#define GEARS_SPIN_H

#include "base/hints.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct SpinLock {
    atomic_bool is_held;
} SpinLock;

static inline void spin_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static __attribute__((cold, unused)) void spin_until_free(SpinLock *lock) {
    for (unsigned spins = 0; atomic_load_explicit(&lock->is_held, memory_order_relaxed); spins++) {
        /* The holder may have lost its core to us. */
        if (spins < 200)
            spin_pause();
        else
            sched_yield();
    }
}

ALWAYS_INLINE void spin_lock(SpinLock *lock) {
    while (UNLIKELY(atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire)))
        spin_until_free(lock);
}

static inline bool spin_try_lock(SpinLock *lock) {
    return !atomic_load_explicit(&lock->is_held, memory_order_relaxed) &&
           !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

static inline void spin_unlock(SpinLock *lock) {
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

#endif
