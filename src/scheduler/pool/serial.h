/* Serial runs, for GEARS_SEED and GEARS_CHECK. Ready calls are held in one pool in place of the active list,
 * and one is let go each time that the last activity ends (see sleep.h). Nothing then depends on timing: not
 * on workers, the device, or a thread of the program's that has yet to wait.
 *
 * An activity may itself wait for a held call, as a gear that reads a pipe does. So after a while a watchdog
 * *tolerates* the activities that are left, and calls are let go beside them. */
#ifndef GEARS_SERIAL_H
#define GEARS_SERIAL_H

#include "scheduler/state/runtime.h"

ALWAYS_INLINE bool serial_is_on(void) {
    return UNLIKELY(atomic_load_explicit(&runtime.slow_paths, memory_order_relaxed) & SLOW_SERIAL);
}

/* Reads the two variables, and sets the detours. */
Failure *serial_configure(void);

/* Ends the watchdog. No task is left. */
void serial_stop(void);

/* In the child of a fork, which has no watchdog. */
void serial_forget(void);

/* Takes all of thread->local.ready. */
void serial_hold(Thread *thread);

/* Takes one off the count, after letting a call go if it was the last. Gives what is left. */
size_t serial_end_activity(atomic_size_t *activity);

/* After a par goto, in place of the throttle: runs some calls here, or none. */
void serial_after_start(Thread *thread);

/* For gears_wait: runs calls here until the running gear's children have finished, or it had better block. */
void serial_help(Thread *thread);

/* For a loop: whether to run its indices backward. */
bool serial_reverses_loop(void);

#endif
