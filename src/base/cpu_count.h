/* How many CPUs this process may use. */
#ifndef GEARS_CPU_COUNT_H
#define GEARS_CPU_COUNT_H

#include <sched.h>

/* The smaller of the affinity mask's size and the cgroup quota, and at least 1. */
int cpu_count(void);

/* Makes cpu_count give at most this, as when processes share the CPUs out. 0 is no limit. */
void cpu_count_limit(int most);

/* The tightest cgroup v1 or v2 quota on the process or its ancestors, rounded up; 0 if there is none.
 * `root` is put before every path. */
int cpu_quota(const char *root);

/* How many CPUs go to process `index` of `count`, given each one's affinity mask and their common quota (0
 * for none). It is 0 for all of them if any would get none. */
int cpu_share(const cpu_set_t *masks, int count, int index, int quota);

#endif
