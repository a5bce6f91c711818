/* The end of claims on plain memory (see plain.h): at the end of a local's block, at a function's return, and
 * before a free. */
#ifndef GEARS_PLAIN_END_H
#define GEARS_PLAIN_END_H

#include "scheduler/state/thread.h"

/* Waits for the running frame's claims on these addresses, brings them back from a device, and forgets them.
 * Returns a reference to the failure that has poisoned some, or NULL. */
Failure *plain_end(Thread *thread, Interval addresses);

#endif
