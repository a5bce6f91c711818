/* Noticing at once that a cheap gear has turned dear, for less than a clock reading a task.
 *
 * The fine clock is read after every few tasks, or as soon as the coarse one has moved, and covers the
 * starter's own work too. Only when that is too long are the next tasks timed one by one. */
#ifndef GEARS_INLINE_TIMER_H
#define GEARS_INLINE_TIMER_H

#include "scheduler/state/profile.h"

enum { LENT_BETWEEN_READINGS = 8, LENT_TIMED_EXACTLY = 32 };

typedef struct LentTimer {
    unsigned unread;     /* tasks since the last reading */
    unsigned exact_left; /* tasks still to be timed one by one */
    long coarse;
    uint64_t last_ticks; /* the last reading */
} LentTimer;

void lent_timer_read(LentTimer *timer, Profile *profile);

ALWAYS_INLINE void lent_timer_suspect(LentTimer *timer) { timer->exact_left = LENT_TIMED_EXACTLY; }

ALWAYS_INLINE void lent_timer_begin(LentTimer *timer) {
    if (UNLIKELY(timer->exact_left)) timer->last_ticks = clock_ticks();
}

ALWAYS_INLINE void lent_timer_end(LentTimer *timer, Profile *profile) {
    if (UNLIKELY(++timer->unread == LENT_BETWEEN_READINGS || timer->exact_left ||
                 clock_coarse() != timer->coarse))
        lent_timer_read(timer, profile);
}

#endif
