/* Instantiates the inner loops for one width of key, as a SortLoops whose name the macro LOOPS gives. */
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
    .ordinal_at = ordinal_at,
    .find_steps = find_steps,
    .swap_reversed = swap_reversed,
    .histogram = histogram_keys,
    .fill = fill,
};

#endif
