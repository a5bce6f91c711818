/* The addresses, or offsets, first <= x < end. */
#ifndef GEARS_INTERVAL_H
#define GEARS_INTERVAL_H

#include "base/numbers.h"

typedef struct Interval {
    uintptr_t first, end;
} Interval;

static inline Interval interval_common(Interval a, Interval b) {
    return (Interval){larger(a.first, b.first), smaller(a.end, b.end)};
}

/* Widens it to whole blocks, whose size is a power of two. */
static inline Interval interval_in_blocks(Interval interval, size_t block) {
    return (Interval){interval.first & -block, (interval.end + block - 1) & -block};
}

#endif
