/* A set of byte ranges. A zeroed struct is an empty set. Each call takes O(log n) amortised time.
 * It has no lock. A range of 0 bytes changes nothing, intersects nothing, and is always covered. */
#ifndef GEARS_RANGE_SET_H
#define GEARS_RANGE_SET_H

#include <stdbool.h>
#include <stddef.h>

typedef struct RangeSet {
    struct TreapNode *root;
} RangeSet;

typedef struct Span {
    size_t offset, bytes;
} Span;

void range_set_add(RangeSet *set, size_t offset, size_t bytes);
void range_set_remove(RangeSet *set, size_t offset, size_t bytes);
void range_set_clear(RangeSet *set);

bool range_set_is_empty(const RangeSet *set);
bool range_set_intersects(const RangeSet *set, size_t offset, size_t bytes);
bool range_set_covers(const RangeSet *set, size_t offset, size_t bytes);

/* Finds the first span of `rest` that is in the set (a part) or outside it (a gap), and moves `rest`
 * past it. Gives false if there is none. The set may change between calls. */
bool range_set_next_part(const RangeSet *set, Span *rest, Span *part);
bool range_set_next_gap(const RangeSet *set, Span *rest, Span *gap);

#endif
