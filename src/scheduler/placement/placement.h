/* Choosing the side for a ready call, and starting it there. */
#ifndef GEARS_PLACEMENT_H
#define GEARS_PLACEMENT_H

#include "scheduler/placement/cost_model.h"
#include "scheduler/runtime.h"

/* Whether the call's place, or its gear, leaves no choice but the device. */
bool placement_needs_device(const Call *call);

/* Whether its place, or its having no kernel, leaves no choice but the host. */
bool placement_needs_host(const Call *call);

/* A decision that has a gear must be started or cancelled. */
Decision placement_choose(Call *call);

/* Whether a GEARS_ANY call is likely to follow the last of its kind to the device. */
bool placement_leans_to_device(const Call *call);

/* The host may use whatever it is to run on. Gives true if the body is left for the caller to run. */
bool placement_start(Thread *thread, Call *call, Decision *decision);

#endif
