/* For libgears-tsan.a. ThreadSanitizer sees a race only between two threads that have not synchronised, and a
 * task that starts late is ordered after all that its starter did. So no task runs inline, and for the first
 * few tasks the starter waits a moment for another thread to take each one. */
#ifndef GEARS_RACE_FINDING_H
#define GEARS_RACE_FINDING_H

#include "base/clock.h"
#include "scheduler/state/runtime.h"

#ifdef FINDS_USERS_RACES
enum { RACE_FINDING = 1 };
#else
enum { RACE_FINDING = 0 };
#endif

/* Its loads are relaxed, or they would add the synchronisation that it is there to avoid. */
static inline void race_finding_linger(const Thread *thread) {
    static atomic_int turns_left = 64;
    const Worker *worker = thread->worker;
    if ((worker && worker_count() == 1) || atomic_load_explicit(&turns_left, memory_order_relaxed) <= 0)
        return;
    atomic_fetch_sub_explicit(&turns_left, 1, memory_order_relaxed);
    for (const uint64_t start = clock_ticks(); clock_ticks() - start < 20000 * TICKS_PER_MICROSECOND;) {
        const bool is_taken = worker ? deque_owner_size(&worker->deque) <= 0
                                     : !atomic_load_explicit(&runtime.inbox.count, memory_order_relaxed);
        clock_nap(200);
        if (is_taken) return;
    }
}

#endif
