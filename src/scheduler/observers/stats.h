/* GEARS_STATS: the tallies, and their report. Any thread may call. */
#ifndef GEARS_STATS_H
#define GEARS_STATS_H

#include "scheduler/state/profile.h"
#include "scheduler/state/runtime.h"

/* Times a stretch of a gear's body, less the gears that run within it. */
typedef struct Stopwatch {
    uint64_t start, outer_nested;
} Stopwatch;
Stopwatch stopwatch_start(Thread *thread);
uint64_t stopwatch_stop(Thread *thread, Stopwatch stopwatch);

void stats_add(const gears_gear *gear, Side side, uint64_t runs, uint64_t nanoseconds);
void stats_add_steals(size_t steals);
void stats_print(void);

#endif
