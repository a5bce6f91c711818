/* Keeping a starter from running too far ahead of its children.
 *
 * Past a limit it helps to run them. If it finds nothing to run, the graph so far is too narrow for the
 * workers, or waits for something that the starter has yet to do, so the limit grows. Past a ceiling it
 * grows only when the children make no progress.
 *
 * It is held back in the same way by the bytes of the data gears that it has let go of and they still need;
 * and by the number of calls in all, which a recursion can run up with few children at each level.
 *
 * Cheap children that wait for each other would stay queued for ever, each behind the last. So their
 * starter pauses to let them finish, after which the next ones can run at their par goto.
 *
 * The opposite trap: workers that keep up with a busy starter touch each record just after it does, and
 * the cache misses slow it enough that they stay caught up. So thieves are kept off its deque for a moment,
 * in which it gets far enough ahead to work in its own cache. */
#ifndef GEARS_THROTTLE_H
#define GEARS_THROTTLE_H

#include "scheduler/state/run_state.h"

enum { THROTTLE_FIRST_CHECK = 16 };

void throttle_check(Thread *thread, Run *run);
void throttle_check_bytes(Thread *thread, Run *run);
void throttle_check_calls(Thread *thread, Run *run);

/* After each child that has a call. */
ALWAYS_INLINE void throttle_count(Thread *thread, Run *run, bool is_cheap) {
    Throttle *throttle = &run->throttle;
    /* The count and the limit are the chain's, since a loop may be written with goto. */
    if (!run->state.is_throttled)
        *throttle = (Throttle){.until_check = THROTTLE_FIRST_CHECK -
                                              (uint32_t)(run->frame.started - 1) % THROTTLE_FIRST_CHECK};
    run->state.is_throttled = true;
    throttle->has_expensive_child |= !is_cheap;
    if (UNLIKELY(!--throttle->until_check)) throttle_check(thread, run);
    if (UNLIKELY(run->frame.children->throttle.held)) throttle_check_bytes(thread, run);
}

/* After a child that has run at its par goto, and may have left calls behind. */
ALWAYS_INLINE void throttle_leftovers(Thread *thread, Run *run) {
    if (UNLIKELY(thread->local.has_added_calls)) throttle_check_calls(thread, run);
}

#endif
