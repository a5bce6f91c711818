/* Backpressure: keeps a starter, a gear or thread that starts tasks, from running too far ahead of them.
 *
 * Past a limit on unfinished children, it helps to run them. If it finds nothing to run, the graph so far is
 * too narrow for the workers, or waits for something that the starter has yet to do, so the limit grows. Past
 * a ceiling it grows only when the children make no progress.
 *
 * Two more limits work the same way: the bytes of the data gears that it has released and they still need;
 * and the total number of calls, which a recursion can raise with few children at each level.
 *
 * Cheap children that depend on each other would be queued for ever, each behind the last. So their starter
 * pauses to let them finish, after which the next ones can run inline.
 *
 * The opposite problem: workers that keep up with a busy starter touch each record just after it does, and
 * the cache misses slow it enough that they stay caught up. So its deque is closed to thieves for a moment,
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

/* After an inline child, which may have left calls behind. */
ALWAYS_INLINE void throttle_leftovers(Thread *thread, Run *run) {
    if (UNLIKELY(thread->local.has_added_calls)) throttle_check_calls(thread, run);
}

#endif
