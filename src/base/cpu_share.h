/* Divides a machine's CPUs among the processes that run on it, by their affinity masks and cgroup quota. */
#ifndef GEARS_CPU_SHARE_H
#define GEARS_CPU_SHARE_H

#include <sched.h>

/* How many CPUs go to process `index` of `count`, given each one's affinity mask and their common quota (0
 * for none). It is 0 for all of them if any would get none. */
int cpu_share(const cpu_set_t *masks, int count, int index, int quota);

#endif
