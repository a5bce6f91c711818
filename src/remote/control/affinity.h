/* Ranks that poll each other from one core take turns at it, and Linux can leave them so for tenths of a
 * second while other cores are idle. So each worker has a *home* among its rank's CPUs. It goes there at
 * first, and whenever it finds that it shares another core; but it is not bound, so the threads it starts are
 * not either. */
#ifndef GEARS_REMOTE_AFFINITY_H
#define GEARS_REMOTE_AFFINITY_H

#include <sched.h>

/* While joining. With no CPUs, workers have no homes. */
void homes_set(const cpu_set_t *cpus);

/* These two are for an idle worker. */
void homes_settle(int worker);
void homes_yield(int worker);

#endif
