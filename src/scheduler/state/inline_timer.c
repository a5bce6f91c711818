#include "scheduler/state/inline_timer.h"

/* More than an interrupt, or a starter's usual work. */
#define SURELY_EXPENSIVE (50 * TICKS_PER_MICROSECOND)

void inline_timer_read(InlineTimer *timer, Profile *profile) {
    const uint64_t now = clock_ticks(), ticks = now - timer->last_ticks;
    if (timer->exact_left) {
        timer->exact_left--;
        profile_note_run(profile, ticks, 0);
        if (ticks >= CHEAP_TICKS) inline_timer_suspect(timer);
    } else if (ticks >= timer->unread * CHEAP_TICKS) {
        if (ticks >= SURELY_EXPENSIVE) profile_note_run(profile, ticks, 0);
        inline_timer_suspect(timer);
    }
    timer->unread = 0;
    timer->last_ticks = now;
    timer->coarse = clock_coarse();
}
