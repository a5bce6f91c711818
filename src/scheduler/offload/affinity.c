#include "scheduler/offload/affinity.h"

#include "base/clock.h"

/* Long enough for a worker to come back from a yield. */
#define MOMENT (4 * TICKS_PER_MICROSECOND)

static struct {
    APART atomic_int launcher; /* a worker's index */
    _Atomic uint64_t until;
} affinity;

static int launcher(void) { return atomic_load_explicit(&affinity.launcher, memory_order_relaxed); }

void affinity_note_launch(const Worker *worker) {
    if (worker && worker->index != launcher())
        atomic_store_explicit(&affinity.launcher, worker->index, memory_order_relaxed);
}

void affinity_grant(void) {
    const int index = launcher();
    if (index < worker_count() && !runtime.workers[index]->is_asleep)
        atomic_store_explicit(&affinity.until, clock_ticks() + MOMENT, memory_order_relaxed);
}

bool affinity_defers(const Worker *worker) {
    const uint64_t until = atomic_load_explicit(&affinity.until, memory_order_relaxed);
    return until && worker->index != launcher() && until - clock_ticks() <= MOMENT;
}
