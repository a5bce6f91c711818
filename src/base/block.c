#include "base/block.h"

Shape block_shape(const Block *block) {
    const Pitch pitch = block->pitch;
    if (block_is_contiguous(block)) return (Shape){block->bytes, 1, 1};
    const size_t last = block->bytes - 1, in_plane = pitch.plane ? last % pitch.plane : last;
    return (Shape){in_plane % pitch.row + 1, in_plane / pitch.row + 1,
                   pitch.plane ? last / pitch.plane + 1 : 1};
}

size_t block_size(const Block *block) {
    const Shape shape = block_shape(block);
    return shape.run * shape.rows * shape.planes;
}

/* Where an offset from the first byte lies, with the axes of a Shape. */
static Shape position_of(Pitch pitch, size_t offset) {
    const size_t in_plane = pitch.plane ? offset % pitch.plane : offset;
    return (Shape){in_plane % pitch.row, in_plane / pitch.row, pitch.plane ? offset / pitch.plane : 0};
}

static size_t offset_of(Pitch pitch, Shape position) {
    return position.planes * pitch.plane + position.rows * pitch.row + position.run;
}

Interval block_run_from(const Block *block, uintptr_t at) {
    const uintptr_t end = block_end(block);
    at = larger(at, block->first);
    if (at >= end || block_is_contiguous(block)) return (Interval){smaller(at, end), end};
    const Shape shape = block_shape(block);
    Shape next = position_of(block->pitch, at - block->first);
    if (next.run >= shape.run) next = (Shape){0, next.rows + 1, next.planes};
    if (next.rows >= shape.rows) next = (Shape){0, 0, next.planes + 1};
    const uintptr_t first = block->first + offset_of(block->pitch, next);
    return (Interval){first, first + shape.run - next.run};
}

/* A block is its own mirror image. */
uintptr_t block_end_below(const Block *block, uintptr_t at) {
    const uintptr_t end = block_end(block), sum = block->first + end;
    return at >= end ? end : sum - block_run_from(block, sum - at).first;
}

bool blocks_overlap(const Block *a, const Block *b) {
    uintptr_t at = larger(a->first, b->first), end = smaller(block_end(a), block_end(b));
    /* Past one period, the two only repeat themselves. */
    if (a->pitch.row && pitch_outermost(a->pitch) == pitch_outermost(b->pitch))
        end = smaller(end, at + pitch_outermost(a->pitch));
    while (at < end) {
        const uintptr_t in_a = block_run_from(a, at).first;
        at = block_run_from(b, in_a).first;
        if (at == in_a) return at < end;
    }
    return false;
}

static bool fits(Shape corner, Shape inner, Shape outer) {
    return corner.run + inner.run <= outer.run && corner.rows + inner.rows <= outer.rows;
}

bool block_covers(const Block *outer, const Block *inner) {
    if (inner->first < outer->first || block_end(inner) > block_end(outer)) return false;
    if (block_is_contiguous(outer)) return true;
    if (pitches_agree(outer->pitch, inner->pitch) &&
        fits(position_of(outer->pitch, inner->first - outer->first), block_shape(inner), block_shape(outer)))
        return true;
    for (Interval run = block_run_from(inner, 0), held; run.first < run.end;
         run = block_run_from(inner, smaller(run.end, held.end))) {
        held = block_run_from(outer, run.first);
        if (held.first != run.first) return false;
    }
    return true;
}

/* The second block begins `*distance` after the first along an axis, on which they overlap. That is less than
 * its `first_extent`, or else it begins before, in the next step of the axis outside. Gives how far before.
 */
static size_t lead_on_axis(size_t *distance, size_t period, size_t first_extent, size_t second_extent,
                           size_t *extent) {
    const size_t ahead = *distance % period, lead = ahead < first_extent ? 0 : period - ahead;
    *distance = *distance / period + (lead != 0);
    *extent = lead ? larger(lead + first_extent, second_extent) : larger(first_extent, ahead + second_extent);
    return lead;
}

Block blocks_hull(const Block *a, const Block *b) {
    if (block_covers(a, b)) return *a;
    if (block_covers(b, a)) return *b;
    if (b->first < a->first) return blocks_hull(b, a);
    const Pitch pitch = a->pitch;
    const Block span = {a->first, larger(block_end(a), block_end(b)) - a->first, NO_PITCH};
    if (!pitch.row || !pitches_agree(pitch, b->pitch)) return span;
    const Shape one = block_shape(a), two = block_shape(b);
    const size_t most_rows = pitch.plane ? pitch.plane / pitch.row : SIZE_MAX;
    size_t distance = b->first - a->first;
    Shape all, lead = {0};
    lead.run = lead_on_axis(&distance, pitch.row, one.run, two.run, &all.run);
    lead.rows = lead_on_axis(&distance, most_rows, one.rows, two.rows, &all.rows);
    all.planes = larger(one.planes, distance + two.planes);
    const size_t before = offset_of(pitch, lead);
    if (all.run > pitch.row || all.rows > most_rows || before > a->first) return span;
    return (Block){a->first - before, offset_of(pitch, (Shape){all.run, all.rows - 1, all.planes - 1}),
                   pitch};
}
