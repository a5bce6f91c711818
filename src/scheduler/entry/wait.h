/* gears_wait, and the wait of a touch: they run the caller's tasks, and block for the rest. */
#ifndef GEARS_WAIT_H
#define GEARS_WAIT_H

#include "scheduler/worker/blocked_threads.h"

/* Also writes the caller's data gears back to the host. Returns the failure among its tasks, or NULL. */
Failure *wait_for_tasks(Thread *thread);

/* Waits for an event that the caller watches, or for NULL. It fails only in a stall, or after a fork. */
Failure *wait_for_event(Thread *thread, Event *event, const Touch *touch);

/* Waits for an open Task below the caller's children that counts one thing. Frees it, and gives its failure.
 */
Failure *wait_for_task(Thread *thread, Task *task, const Touch *touch);

/* Makes bytes on which no claim conflicts ready for the touch on the host. */
Failure *wait_for_fetch(Thread *thread, const Resolved *bytes, const Touch *touch);

/* The running gear touches something that it has handed on. If that could wait for its own starter, the gear
 * is from now on treated as one that calls gears_wait. */
void wait_note_touch(Thread *thread);

/* After a sync or a loop. If a thread outside any gear has no other task, it is left as by gears_wait. */
void wait_leave_if_done(Thread *thread);

#endif
