/* Chooses the host or the device for a ready call, and starts it there. */
#ifndef GEARS_PLACEMENT_H
#define GEARS_PLACEMENT_H

#include "scheduler/exec/cost_model.h"
#include "scheduler/state/thread.h"

/* Whether the call's place, or its gear, leaves no choice but the device. */
bool placement_needs_device(const Call *call);

/* Whether its place, or its having no kernel, leaves no choice but the host. */
bool placement_needs_host(const Call *call);

/* If the decision's `gear` is set, the caller must start or cancel it. */
Decision placement_choose(Call *call);

/* Whether the last GEARS_ANY call of this gear and size went to the device, and so this one is likely to. */
bool placement_leans_to_device(const Call *call);

/* A call for the host has had its data fetched. Returns true if the caller is to run the body. */
bool placement_start(Thread *thread, Call *call, Decision *decision);

#endif
