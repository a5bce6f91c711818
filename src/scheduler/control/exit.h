/* The end of the process: by exit, by gears_exit, or by an error in a `__code main` program. runtime.h
 * declares the calls that the other files use. */
#ifndef GEARS_EXIT_H
#define GEARS_EXIT_H

#include "scheduler/state/runtime.h"

/* Has exit print GEARS_STATS and finish the trace. Under the runtime's lock. */
void exit_watch(void);

#endif
