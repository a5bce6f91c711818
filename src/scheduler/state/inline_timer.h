/* Detects quickly that a gear that runs inline has become expensive, without reading the precise clock for
 * every task.
 *
 * That clock is read every few tasks, or as soon as the coarse one has moved, so the interval includes the
 * starter's own work. Only when it is too long are the next tasks timed one by one. */
#ifndef GEARS_INLINE_TIMER_H
#define GEARS_INLINE_TIMER_H

#include "scheduler/state/profile.h"

enum { RUNS_BETWEEN_READINGS = 8, RUNS_TIMED_EXACTLY = 32 };

typedef struct InlineTimer {
    unsigned unread;     /* tasks since the last reading */
    unsigned exact_left; /* tasks still to be timed one by one */
    long coarse;
    uint64_t last_ticks; /* the last reading */
} InlineTimer;

void inline_timer_read(InlineTimer *timer, Profile *profile);

ALWAYS_INLINE void inline_timer_suspect(InlineTimer *timer) { timer->exact_left = RUNS_TIMED_EXACTLY; }

ALWAYS_INLINE void inline_timer_begin(InlineTimer *timer) {
    if (UNLIKELY(timer->exact_left)) timer->last_ticks = clock_ticks();
}

ALWAYS_INLINE void inline_timer_end(InlineTimer *timer, Profile *profile) {
    if (UNLIKELY(++timer->unread == RUNS_BETWEEN_READINGS || timer->exact_left ||
                 clock_coarse() != timer->coarse))
        inline_timer_read(timer, profile);
}

#endif
