/* Whether the running gear or thread may touch an address now. Bytes are *settled* if no claim that it has
 * made conflicts with the touch, the host has their value, and they are not poisoned. Nothing here waits.
 *
 * Settled bytes stay so until the frame next hands something on, so the last few answers are remembered. */
#ifndef GEARS_SETTLED_H
#define GEARS_SETTLED_H

#include "context/frame/handed_on.h"

/* The addresses around one that share its owner: a hold, a data gear, or a gap between those. */
typedef struct Region {
    Interval addresses;
    Block block;     /* if it is a block that is held; the addresses are then its span */
    Interval alone;  /* for a block, the addresses around that no other hold has */
    Data *data;      /* NULL if none of it has been handed on */
    Hold *hold;      /* the leader whose scope orders it; NULL for the root scope */
    bool is_gap;     /* it is no part of a data gear, as far as the frame knows */
    bool is_foreign; /* nor of a slab, so it stays a gap until a data gear in it is listed */
    bool is_read_only, is_passed, has_writer;
    bool is_retained;
    bool is_being_fetched; /* a wrap that has ended, and whose value is on its way from a device */
} Region;

typedef enum Obstacle { OBSTACLE_NONE, OBSTACLE_CLAIM, OBSTACLE_DEVICE, OBSTACLE_POISON } Obstacle;

/* The frame `has_handed_on`. Dropping a region may leave a wrap to be written back. */
Region region_at(Local *local, uintptr_t address);
void region_drop(Local *local, const Region *region);

/* Finds the first obstacle to a touch of `wanted`, a part of the region. `around` becomes a wider part: with
 * no obstacle one that is settled, and with any but OBSTACLE_CLAIM one on which no claim conflicts. */
Obstacle region_examine(Local *local, const Region *region, Interval wanted, bool is_write, Interval *around);

static inline Range region_range(const Region *region, Interval part) {
    return range_of(region->data, (const char *)part.first, part.end - part.first);
}

/* The next of the region's own bytes in `part`, from `at` on. It is empty if there are none. */
static inline Interval region_run_from(const Region *region, Interval part, uintptr_t at) {
    const Interval rest = {at, part.end};
    return region->block.pitch.row ? interval_common(block_run_from(&region->block, at), rest) : rest;
}

#define REGION_EACH_RUN(run, region, part)                                                                   \
    for (Interval run = region_run_from(region, part, (part).first); (run).first < (run).end;                \
         (run) = region_run_from(region, part, (run).end))

/* A reference to the failure that has poisoned some of `part`, or NULL. */
Failure *region_find_poison(const Region *region, Interval part);

/* Returns a watch on the event after which no claim so far conflicts with the touch, or NULL. */
Event *region_conflicts(Local *local, const Region *region, Interval wanted, bool is_write);

/* Whether a listed data gear has ended, or may be written anywhere. */
bool settled_is_all_of(Local *local, Frame *frame, const Listed *listed);

/* Set by the checker. Bytes are then found settled only as they are touched. */
extern HIDDEN bool touches_are_checked;

/* After a touch has waited, and now and then, a few steps are taken towards finding that all is settled. */
void settled_note_wait(Local *local);

/* A shortcut for the many small data gears that a gear has not handed on, or has got back. */
bool settled_is_plain_cell(const Local *local, Interval wanted, Interval *cell_addresses);

/* Before the running frame looks for regions. Returns false if it has nothing to wait for. */
bool settled_begin(Local *local);

void settled_remember(Local *local, Question question, Interval answer);
void settled_remember_gap(Local *local, const Region *region);

ALWAYS_INLINE const Interval *find_interval(const Interval *ways, Interval wanted) {
#pragma GCC unroll 4
    for (unsigned way = 0; way < KNOWN_WAYS; way++)
        if (wanted.first >= ways[way].first && wanted.end <= ways[way].end) return &ways[way];
    return NULL;
}

/* A remembered interval that covers `wanted`, which is not empty; or NULL. */
ALWAYS_INLINE const Interval *settled_recall(const Local *local, Question question, Interval wanted) {
    const Touches *touches = &local->touches;
    const bool has_gaps = touches->gaps_for == local->frame && touches->region_count == pool_region_count;
    const Interval *found = has_gaps ? find_interval(touches->gaps, wanted) : NULL;
    return found || touches->known_for != local->frame ? found
                                                       : find_interval(touches->known[question], wanted);
}

#endif
