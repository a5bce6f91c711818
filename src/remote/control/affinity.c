#include "remote/control/affinity.h"

#include "base/clock.h"
#include "scheduler/state/thread.h"

/* A yield that takes longer has let another thread run. */
#define UNCONTENDED_YIELD (20 * TICKS_PER_MICROSECOND)
#define LEAST_BETWEEN_MOVES (1000 * TICKS_PER_MICROSECOND)

static int own_cpus[CPU_SETSIZE], cpu_total;
static _Thread_local uint64_t moved_at FIXED_TLS;

void affinity_set_cpus(const cpu_set_t *cpus) {
    cpu_total = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus)) own_cpus[cpu_total++] = cpu;
}

static void move_to_own_cpu(int worker) {
    cpu_set_t allowed, own;
    moved_at = clock_ticks();
    if (worker_count() > cpu_total || sched_getcpu() == own_cpus[worker]) return;
    if (sched_getaffinity(0, sizeof allowed, &allowed) || !CPU_ISSET(own_cpus[worker], &allowed)) return;
    CPU_ZERO(&own);
    CPU_SET(own_cpus[worker], &own);
    if (!sched_setaffinity(0, sizeof own, &own)) sched_setaffinity(0, sizeof allowed, &allowed);
}

void affinity_place_once(int worker) {
    if (UNLIKELY(!moved_at)) move_to_own_cpu(worker);
}

void affinity_yield(int worker) {
    const uint64_t start = clock_ticks();
    sched_yield();
    if (clock_ticks() - start > UNCONTENDED_YIELD && start - moved_at > LEAST_BETWEEN_MOVES)
        move_to_own_cpu(worker);
}
