/* The sort's inner loops, each for one thread. loops_32.c and loops_64.c make them for each width of key. */
#ifndef GEARS_CPU_SORT_LOOPS_H
#define GEARS_CPU_SORT_LOOPS_H

#include "gears/cpu/sort/buckets.h"
#include "gears/cpu/sort/histogram.h"
#include "gears/cpu/sort/rows.h"

enum { STEP_UP = 1, STEP_LEVEL = 2, STEP_DOWN = 4 };

typedef struct SortLoops {
    /* A stable sort of `work` into `to`, which may be the same rows. It spoils `work` and `spare`. */
    void (*sort)(Rows to, Rows work, Rows spare, size_t count, bool is_streamed);

    /* Copies rows in the order of their buckets, stably. Bucket b runs from starts[b] to starts[b + 1]. */
    void (*partition)(Rows to, Rows from, size_t count, const Buckets *buckets, uint32_t *starts);

    /* The second serves only the shapes that have a scale. */
    void (*find_buckets)(Rows rows, size_t count, const Buckets *buckets, uint32_t *found);
    void (*find_positions)(Rows rows, size_t count, const Buckets *buckets, uint32_t *positions);

    uint64_t (*ordinal_at)(Rows rows, size_t at);

    /* Gives the STEP_* that lead from one key to the next. */
    void (*find_steps)(Rows rows, size_t count, unsigned *steps);

    /* Swaps the first row of `low` with the last of `high`, and so on. */
    void (*swap_reversed)(Rows low, Rows high, size_t count);

    void (*histogram)(Rows rows, size_t count, Histogram *histogram);
    void (*fill)(Rows rows, size_t count, uint64_t ordinal);
} SortLoops;

extern const SortLoops sort_loops_32, sort_loops_64;

static inline const SortLoops *loops_for(Rows rows) {
    return element_size(rows.element) == 4 ? &sort_loops_32 : &sort_loops_64;
}

#endif
