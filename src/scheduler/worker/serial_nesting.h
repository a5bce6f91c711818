/* In a serial run, the calls that run on top of a suspended gear: only its descendants, as in any run. */
#ifndef GEARS_SERIAL_NESTING_H
#define GEARS_SERIAL_NESTING_H

#include "scheduler/state/thread.h"

/* After a par goto, in place of the throttle: runs some calls here, or none. */
void serial_after_start(void);

/* For gears_wait: runs calls here until the running gear's children have finished, or it had better block. */
void serial_help(Thread *thread);

#endif
