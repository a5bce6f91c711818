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
    Data *data;  /* NULL if none of it has been handed on */
    Hold *hold;  /* the leader whose scope orders it; NULL for the root scope */
    bool is_gap; /* it is no part of a data gear, as far as the frame knows */
    bool is_read_only, has_writer;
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

/* Returns a watch on the event after which no claim so far conflicts with the touch, or NULL. */
Event *region_conflicts(Local *local, const Region *region, Interval wanted, bool is_write);

/* Whether a listed data gear has ended, or may be written anywhere. */
bool settled_is_all_of(Local *local, Frame *frame, const Listed *listed);

/* Set by the checker. Bytes are then found settled only as they are touched. */
extern HIDDEN bool touches_are_checked;

/* Takes a few steps towards finding that everything is settled, and then forgets it all. */
void settled_tidy(Local *local);

/* Before the running frame looks for regions. Returns false if it has nothing to wait for. */
bool settled_begin(Local *local);

void settled_remember(Local *local, Question question, Interval answer);

/* A remembered interval that has these bytes in it, or NULL. */
ALWAYS_INLINE const Interval *settled_recall(Local *local, Question question, uintptr_t address,
                                             size_t bytes) {
    Touches *touches = &local->touches;
    if (touches->known_for != local->frame || !--touches->until_tidy) return NULL;
    const Interval *known = touches->known[question];
#pragma GCC unroll 4
    for (unsigned way = 0; way < KNOWN_WAYS; way++)
        if (address >= known[way].first && address < known[way].end && bytes <= known[way].end - address)
            return &known[way];
    return NULL;
}

#endif
