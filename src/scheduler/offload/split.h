/* Runs a loop that GEARS_ANY has placed on the host, or on both sides. The device always gets the first
 * indices, so its kernel needs no offset:
 *  - a split loop runs the other indices on the host at the same time;
 *  - a loop that may be long runs on the host in batches from its last index down, and may hand the rest over
 *    to the device. */
#ifndef GEARS_SPLIT_H
#define GEARS_SPLIT_H

#include "scheduler/exec/cost_model.h"
#include "scheduler/state/thread.h"

/* Whether each index writes only its own elements, so that the two sides can work at once. */
bool split_is_possible(const Call *call);

/* For ROUTE_BOTH: whether the host has what its share needs. */
bool split_host_may_run(const Call *call, const Decision *decision);

/* Runs the loop and ends its task. */
void split_run(Thread *thread, Call *call, const Decision *decision);

#endif
