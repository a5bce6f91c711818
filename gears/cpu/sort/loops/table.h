/* Makes all the loops for one width of key, as the SortLoops called LOOPS. */
#ifndef GEARS_CPU_SORT_TABLE_H
#define GEARS_CPU_SORT_TABLE_H

#include "gears/cpu/sort/loops/partition.h"
#include "gears/cpu/sort/loops/radix.h"
#include "gears/cpu/sort/loops/shortcuts.h"

const SortLoops LOOPS = {
    .sort = sort_in_cache,
    .partition = partition,
    .find_buckets = find_buckets,
    .find_positions = find_positions,
    .rank_at = rank_at,
    .find_steps = find_steps,
    .swap_reversed = swap_reversed,
    .tally = tally_keys,
    .fill = fill,
};

#endif
