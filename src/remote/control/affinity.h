/* Moves each worker to a CPU of its own among its rank's. Two ranks that poll each other from one core take
 * turns at it, and Linux can leave them so for tenths of a second while other cores are idle.
 *
 * A worker moves to its CPU when it first polls, and whenever it finds that it shares another core. It is not
 * bound there, so the threads that it starts are not either. */
#ifndef GEARS_REMOTE_AFFINITY_H
#define GEARS_REMOTE_AFFINITY_H

#include <sched.h>

/* While joining. With an empty set, workers are never moved. */
void affinity_set_cpus(const cpu_set_t *cpus);

/* These two are for an idle worker. */
void affinity_place_once(int worker);
void affinity_yield(int worker);

#endif
