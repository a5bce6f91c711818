/* One round of a long sort, which goes through memory twice. First each block of rows is ordered by bucket,
 * in the cache, and written to scratch memory. Then each bucket's pieces are gathered from all the blocks,
 * sorted in the cache, and written to their place. A bucket too long for that is written there unsorted. */
#ifndef GEARS_CPU_SORT_DISTRIBUTION_H
#define GEARS_CPU_SORT_DISTRIBUTION_H

#include "gears/cpu/sort/buckets.h"

typedef struct Distribution Distribution;

/* With no sample it reads every key to find their range, and each bucket surely has a far narrower one.
 * NULL if there is no memory. */
Distribution *distribution_new(Rows rows, size_t count, const KeySample *sample);
void distribution_free(Distribution *state);

size_t distribution_team(const Distribution *state);

/* The steps, in order. Each ends before the next begins, and every member of the team takes the first and
 * last. */
void distribution_partition(Distribution *state, size_t member);
void distribution_plan(Distribution *state);
void distribution_gather(Distribution *state, size_t member);

/* After them the scratch memory may go early. */
void distribution_drop_scratch(Distribution *state);

/* Rows that are yet to be sorted. */
typedef struct Leftover {
    size_t first, count;
} Leftover;

/* After the last step, gives each leftover in turn. */
bool distribution_next_leftover(Distribution *state, Leftover *leftover);

#endif
