/* Chooses the host or the device for a ready call, and starts it there. */
#ifndef GEARS_PLACEMENT_H
#define GEARS_PLACEMENT_H

#include "scheduler/exec/cost_model.h"
#include "scheduler/state/thread.h"

/* Whether the call's place, or its gear, leaves no choice but the device. */
bool placement_needs_device(const Call *call);

/* Whether its place, or its having no kernel, leaves no choice but the host. */
bool placement_needs_host(const Call *call);

/* A decision that has a gear must be started or cancelled. */
Decision placement_choose(Call *call);

/* Whether the last GEARS_ANY call of this gear and size went to the device, and so this one is likely to. */
bool placement_leans_to_device(const Call *call);

/* For the host, its data has been fetched already. Gives true if the body is left for the caller to run. */
bool placement_start(Thread *thread, Call *call, Decision *decision);

#endif
