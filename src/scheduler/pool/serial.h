/* Deterministic serial runs, for GEARS_SEED and GEARS_CHECK. Ready calls are held in one pool instead of the
 * active list, and one is released each time that the last activity ends (see sleep.h). Nothing then depends
 * on timing: not that of workers, the device, or a program's thread that has yet to wait.
 *
 * An activity may itself wait for a held call, as a gear that reads a pipe does. So after a while a watchdog
 * *tolerates* the activities that are left: calls are released although those have not ended. */
#ifndef GEARS_SERIAL_H
#define GEARS_SERIAL_H

#include "scheduler/pool/serial_pool.h"
#include "scheduler/state/thread.h"

ALWAYS_INLINE bool serial_is_on(void) { return runtime_takes_slow_path(SLOW_SERIAL); }

/* Reads GEARS_SEED, and makes the run serial if it has a seed or is checked. */
Failure *serial_configure(bool is_checked);

/* Ends the watchdog. No task is left. */
void serial_stop(void);

/* In the child of a fork, which has no watchdog. */
void serial_forget(void);

/* Takes all of thread->local.ready. */
void serial_hold(Thread *thread);

/* Decrements the count, after releasing a call if this was the last activity. Returns what is left. */
size_t serial_end_activity(atomic_size_t *activity);

/* A held call that the filter accepts, for the caller to run; or NULL. */
Call *serial_take(SerialFilter *filter, const void *argument);

/* For a par goto: whether to run a call before it returns. */
bool serial_runs_one_now(void);

/* For a loop: whether to run its indices backward. */
bool serial_reverses_loop(void);

#endif
