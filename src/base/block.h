/* The geometry of a block of an array of rows, in offsets or in addresses. Its bytes lie in *runs*, one for
 * each row. Its *span*, from its first byte to its last, and the array's pitch together give its shape. */
#ifndef GEARS_BLOCK_H
#define GEARS_BLOCK_H

#include "base/interval.h"

#include <stdbool.h>

/* The bytes from one row to the next, and from one plane to the next. With no `row` the span is all one run,
 * and with no `plane` there are two dimensions. */
typedef struct Pitch {
    size_t row, plane;
} Pitch;

#define NO_PITCH ((Pitch){0, 0})

typedef struct Block {
    uintptr_t first;
    size_t bytes;
    Pitch pitch;
} Block;

typedef struct Shape {
    size_t run, rows, planes; /* the first in bytes */
} Shape;

static inline bool pitches_agree(Pitch a, Pitch b) { return a.row == b.row && a.plane == b.plane; }
static inline size_t pitch_outermost(Pitch pitch) { return pitch.plane ? pitch.plane : pitch.row; }
static inline uintptr_t block_end(const Block *block) { return block->first + block->bytes; }

/* If not, it may still have no gaps. */
static inline bool block_is_contiguous(const Block *block) {
    return !block->pitch.row || block->bytes <= block->pitch.row;
}

Shape block_shape(const Block *block);

/* The bytes in its runs. */
size_t block_size(const Block *block);

/* What is left of the first run that has bytes from `at` on. It is empty if there is none. */
Interval block_run_from(const Block *block, uintptr_t at);

/* The end of its last bytes below `at`, which is past its first. */
uintptr_t block_end_below(const Block *block, uintptr_t at);

#define BLOCK_EACH_RUN(run, block)                                                                           \
    for (Interval run = block_run_from(block, 0); (run).first < (run).end;                                   \
         (run) = block_run_from(block, (run).end))

/* The first takes constant time for blocks of one array in two dimensions, or for a block and a span. */
bool blocks_overlap(const Block *a, const Block *b);
bool block_covers(const Block *outer, const Block *inner);

/* The least block that covers two which overlap; or their span, if they are not blocks of one array. */
Block blocks_hull(const Block *a, const Block *b);

#endif
