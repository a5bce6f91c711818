#include "remote/control/affinity.h"

#include "base/clock.h"
#include "scheduler/runtime.h"

/* A yield that takes longer has let another thread run. */
#define LONE_YIELD (20 * TICKS_PER_MICROSECOND)
#define LEAST_BETWEEN_MOVES (1000 * TICKS_PER_MICROSECOND)

static int homes[CPU_SETSIZE], home_count;
static _Thread_local uint64_t moved_at FIXED_TLS;

void homes_set(const cpu_set_t *cpus) {
    home_count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus)) homes[home_count++] = cpu;
}

static void go_home(int worker) {
    cpu_set_t allowed, home;
    moved_at = clock_ticks();
    if (worker_count() > home_count || sched_getcpu() == homes[worker]) return;
    if (sched_getaffinity(0, sizeof allowed, &allowed) || !CPU_ISSET(homes[worker], &allowed)) return;
    CPU_ZERO(&home);
    CPU_SET(homes[worker], &home);
    if (!sched_setaffinity(0, sizeof home, &home)) sched_setaffinity(0, sizeof allowed, &allowed);
}

void homes_settle(int worker) {
    if (UNLIKELY(!moved_at)) go_home(worker);
}

void homes_yield(int worker) {
    const uint64_t start = clock_ticks();
    sched_yield();
    if (clock_ticks() - start > LONE_YIELD && start - moved_at > LEAST_BETWEEN_MOVES) go_home(worker);
}
