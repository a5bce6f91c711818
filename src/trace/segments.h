/* The stretches into which sections have cut a data gear's history. They cover every offset, and are linked
 * in order and as a treap. Many threads may search at once, each with its own finger, while nobody changes
 * the links. */
#ifndef GEARS_TRACE_SEGMENTS_H
#define GEARS_TRACE_SEGMENTS_H

#include "base/spin.h"
#include "trace/users.h"

/* Searches read the first line, so the users lie apart from it. */
typedef struct Segment {
    size_t first;
    struct Segment *next, *left, *right;
    _Alignas(CACHE_LINE) SpinLock lock; /* for `users`, while the history is crowded */
    atomic_bool is_guess;               /* it was cut ahead, and no use has begun here yet */
    Users users;
} Segment;

typedef struct Segments {
    Segment *lowest;
    Segment *tree;   /* of all but the lowest */
    Segment *finger; /* the last one found, or NULL */
    uint32_t count;  /* in the tree */
} Segments;

/* One segment, which takes over the users. */
Segments segments_new(const Users *whole);

/* Both try first just after a finger, and move it. */
Segment *segments_search(const Segments *segments, size_t offset, Segment **finger);
ALWAYS_INLINE Segment *segments_find(Segments *segments, size_t offset) {
    return segments_search(segments, offset, &segments->finger);
}

/* Gives a segment that starts at `offset`, which `segment` holds. */
Segment *segments_cut(Segments *segments, Segment *segment, size_t offset);

void segments_swallow_next(Segments *segments, Segment *segment);

/* If all histories together have too many, forgets the older half of these. */
void segments_limit(Segments *segments);

/* Whether any have been forgotten since the last call. */
bool segments_were_forgotten(void);

void segments_free(Segments *segments);

#endif
