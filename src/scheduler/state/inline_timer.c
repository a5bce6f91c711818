#include "scheduler/state/inline_timer.h"

#define SURELY_DEAR (50 * TICKS_PER_MICROSECOND) /* more than an interrupt, or a starter's usual work */

void lent_timer_read(LentTimer *timer, Profile *profile) {
    const uint64_t now = clock_ticks(), ticks = now - timer->last_ticks;
    if (timer->exact_left) {
        timer->exact_left--;
        profile_note_run(profile, ticks, 0);
        if (ticks >= CHEAP_TICKS) lent_timer_suspect(timer);
    } else if (ticks >= timer->unread * CHEAP_TICKS) {
        if (ticks >= SURELY_DEAR) profile_note_run(profile, ticks, 0);
        lent_timer_suspect(timer);
    }
    timer->unread = 0;
    timer->last_ticks = now;
    timer->coarse = clock_coarse();
}
