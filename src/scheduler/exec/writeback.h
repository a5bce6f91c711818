/* Writeback: fetches data gears from the device for code that reads them outside a stub, which would have
 * done so. That is a touch, the caller of gears_wait, and the owner of a wrap's memory. */
#ifndef GEARS_WRITEBACK_H
#define GEARS_WRITEBACK_H

#include "scheduler/state/run_state.h"

/* Starts a task, counted in `finish`, after which the host may read these bytes, or write them too. */
void writeback_start(Thread *thread, Resolved resolved, bool is_write, Task *finish);

void writeback_fetch_wraps(Thread *thread, Frame *frame);

/* Called after anything that may have dropped the last hold on a wrap. Its value is fetched into the
 * program's memory by a child of `frame`, so a wait for the wrap's last task covers the fetch too. A
 * program's thread must count as a supplier when it calls this. */
ALWAYS_INLINE void writeback_wraps(Thread *thread, Frame *frame) {
    if (UNLIKELY(thread->local.wraps_to_fetch)) writeback_fetch_wraps(thread, frame);
}

/* For gears_wait: starts tasks that write back what the caller may now touch. Returns whether it started
 * any. */
bool writeback_after_wait(Thread *thread);

/* For a gears_wait that returns a failure: clears its poison from the data gears that the caller gets
 * back. */
void writeback_after_failure(Thread *thread, Failure *failure);

#endif
