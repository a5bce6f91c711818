#include "trace/segments.h"

#include "base/numbers.h"
#include "trace/belongings.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_SEGMENTS = 1 << 17, COUNTED_TOGETHER = 64, STEPS_FROM_FINGER = 6 };

/* Of all histories, each rounded down. */
static atomic_size_t total;
static atomic_bool has_forgotten;

bool segments_were_forgotten(void) { return has_forgotten && atomic_exchange(&has_forgotten, false); }

static uint64_t weight_of(const Segment *segment) {
    const uint64_t mixed = scatter(segment->first);
    return scatter(mixed ^ mixed >> 32);
}

_Static_assert(POOL_CLASS_OF(Segment) < POOL_RECORD_CLASSES, "a segment fits a cell");

Segments segments_new(const Users *whole) {
    Segment *lowest = POOL_NEW(&own_thread_state()->pools, Segment);
    *lowest = (Segment){.users = *whole};
    return (Segments){.lowest = lowest};
}

Segment *segments_search(const Segments *segments, size_t offset, Segment **finger) {
    Segment *found = segments->lowest;
    if (!segments->tree) return found;
    Segment *near = *finger;
    for (int steps = 0; near && near->first <= offset && steps < STEPS_FROM_FINGER;
         steps++, near = near->next)
        if (!near->next || offset < near->next->first) return *finger = near;
    for (Segment *tree = segments->tree; tree; tree = tree->first <= offset ? tree->right : tree->left)
        if (tree->first <= offset) found = tree;
    return *finger = found;
}

static void insert(Segment **link, Segment *segment) {
    const uint64_t weight = weight_of(segment);
    while (*link && weight_of(*link) > weight)
        link = segment->first < (*link)->first ? &(*link)->left : &(*link)->right;
    Segment **below = &segment->left, **above = &segment->right;
    for (Segment *tree = *link; tree;) {
        if (tree->first < segment->first) {
            *below = tree;
            tree = *(below = &tree->right);
        } else {
            *above = tree;
            tree = *(above = &tree->left);
        }
    }
    *below = *above = NULL;
    *link = segment;
}

static void take_out(Segment **link, Segment *segment) {
    while (*link != segment) link = segment->first < (*link)->first ? &(*link)->left : &(*link)->right;
    Segment *below = segment->left, *above = segment->right;
    while (below && above) {
        if (weight_of(below) > weight_of(above)) {
            *link = below;
            below = *(link = &below->right);
        } else {
            *link = above;
            above = *(link = &above->left);
        }
    }
    *link = below ? below : above;
}

static void copy(Sources *to, Sources *from) {
    for (unsigned at = 0; at < from->count; at++) sources_add(to, sources_items(from)[at]);
}

Segment *segments_cut(Segments *segments, Segment *segment, size_t offset) {
    if (segment->first == offset) return segment;
    Users *users = &segment->users;
    Segment *upper = POOL_NEW(&own_thread_state()->pools, Segment);
    *upper = (Segment){.first = offset, .next = segment->next, .users.mode = users->mode};
    copy(&upper->users.current, &users->current);
    copy(&upper->users.before, &users->before);
    segment->next = upper;
    insert(&segments->tree, upper);
    if (++segments->count % COUNTED_TOGETHER == 0) total += COUNTED_TOGETHER;
    return upper;
}

void segments_swallow_next(Segments *segments, Segment *segment) {
    Segment *next = segment->next;
    take_out(&segments->tree, next);
    segment->next = next->next;
    segments->finger = segment;
    users_forget(&next->users);
    POOL_FREE(&own_thread_state()->pools, next);
    if (segments->count-- % COUNTED_TOGETHER == 0) total -= COUNTED_TOGETHER;
}

static uint64_t last_used(Segment *segment) {
    Users *users = &segment->users;
    Sources *sources = users->current.count ? &users->current : &users->before;
    return sources->count ? sources_items(sources)[sources->count - 1].time : 0;
}

static int compare_times(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t median_use(Segments *segments) {
    uint64_t sample[COUNTED_TOGETHER];
    size_t count = 0, passed = 0;
    for (Segment *segment = segments->lowest; segment && count < COUNTED_TOGETHER; segment = segment->next)
        if (last_used(segment) && passed++ % (segments->count / COUNTED_TOGETHER) == 0)
            sample[count++] = last_used(segment);
    qsort(sample, count, sizeof *sample, compare_times);
    return count ? sample[count / 2] : 0;
}

void segments_limit(Segments *segments) {
    if (segments->count < COUNTED_TOGETHER || total < MOST_SEGMENTS) return;
    const uint64_t median = median_use(segments);
    for (Segment *segment = segments->lowest; segment; segment = segment->next) {
        if (last_used(segment) > median) continue;
        users_forget(&segment->users);
        while (segment->next && last_used(segment->next) <= median) segments_swallow_next(segments, segment);
    }
    has_forgotten = true;
}

void segments_free(Segments *segments) {
    for (Segment *segment = segments->lowest, *next; segment; segment = next) {
        next = segment->next;
        users_forget(&segment->users);
        POOL_FREE(&own_thread_state()->pools, segment);
    }
    if (segments->count >= COUNTED_TOGETHER) total -= segments->count / COUNTED_TOGETHER * COUNTED_TOGETHER;
}
