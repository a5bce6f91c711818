/* In a serial run, runs calls nested in a suspended gear: only its descendants, as in any run. */
#ifndef GEARS_SERIAL_NESTING_H
#define GEARS_SERIAL_NESTING_H

#include "scheduler/state/thread.h"
#include "scheduler/worker/wait_state.h"

/* After a par goto, instead of the throttle: may run some calls here. */
void serial_after_start(void);

/* For gears_wait: runs calls here until the running gear's children have finished, or it should block. */
void serial_help(Thread *thread, const Wait *wait);

#endif
