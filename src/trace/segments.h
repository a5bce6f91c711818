/* The stretches into which sections have cut a data gear's history. They cover every offset, and are linked
 * in order and as a treap. The caller has the history's lock. */
#ifndef GEARS_TRACE_SEGMENTS_H
#define GEARS_TRACE_SEGMENTS_H

#include "trace/users.h"

typedef struct Segment {
    size_t first;
    struct Segment *next;
    Users users;
    struct Segment *left, *right;
} Segment;

/* All zeros is one segment that nobody has used. */
typedef struct Segments {
    Segment *tree;   /* of all but the lowest */
    Segment *finger; /* the last one found, or NULL */
    uint32_t count;  /* in the tree */
    Segment lowest;
} Segments;

Segment *segments_find(Segments *segments, size_t offset);

/* Gives a segment that starts at `offset`, which `segment` holds. */
Segment *segments_cut(Segments *segments, Segment *segment, size_t offset);

void segments_swallow_next(Segments *segments, Segment *segment);

/* If all histories together have too many, forgets the older half of these. */
void segments_limit(Segments *segments);

/* Whether any have been forgotten since the last call. */
bool segments_were_forgotten(void);

void segments_free(Segments *segments);

#endif
