/* Where many threads leave sources for one family or one history, each in a seat of its own, so that they
 * write no line in common.
 *
 * Its owner opens and closes it under the owner's lock. While a thread holds an open seat, it is not closed,
 * so that thread may read whatever the owner changes only while it is closed. */
#ifndef GEARS_TRACE_CROWD_H
#define GEARS_TRACE_CROWD_H

#include "base/spin.h"
#include "trace/sources.h"

/* An owner that has had so many sources is likely to have more. */
enum { CROWD_BEGINS_AT = 16 };

typedef struct Seat {
    APART SpinLock lock;
    bool is_open;
    uint64_t visits; /* for the owner to count in, while it is open */
    Sources sources;
} Seat;

typedef struct Crowd Crowd;

/* For the crowds that are made from now on. */
void crowd_expect(int worker_count);

/* It starts closed. The second accepts NULL. */
Crowd *crowd_new(void);
void crowd_free(Crowd *crowd);

/* The calling thread's seat, locked. */
Seat *crowd_take_seat(Crowd *crowd);
ALWAYS_INLINE void seat_leave(Seat *seat) { spin_unlock(&seat->lock); }

void crowd_open(Crowd *crowd);

/* Gives the visits since it was opened. */
uint64_t crowd_close(Crowd *crowd);

/* Moves the sources of all seats into `all`, the latest last. */
void crowd_gather(Crowd *crowd, Sources *all);

#endif
