/* Giving data gears back to code that is not a gear's stub, and so would not fetch them from the device. */
#ifndef GEARS_WRITEBACK_H
#define GEARS_WRITEBACK_H

#include "scheduler/state/run_state.h"

void writeback_fetch_wraps(Thread *thread, Frame *frame);

/* After anything that may have dropped the last hold on a wrap. Its value is fetched into the program's
 * memory by a child of `frame`, so whoever waits for the wrap's last task waits for that too. A thread of the
 * program's must be a supplier. */
ALWAYS_INLINE void writeback_wraps(Thread *thread, Frame *frame) {
    if (UNLIKELY(thread->local.wraps_to_fetch)) writeback_fetch_wraps(thread, frame);
}

/* For gears_wait: starts tasks that bring back what the caller may now touch. Gives whether it started any.
 */
bool writeback_after_wait(Thread *thread);

/* For a gears_wait that returns a failure: what the caller gets back is no longer poisoned by it. */
void writeback_after_failure(Thread *thread, Failure *failure);

#endif
