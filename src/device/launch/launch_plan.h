/* Plans a launch: its kernel, device memory, NDRange and slices. Only the device thread may call. */
#ifndef GEARS_DEVICE_LAUNCH_PLAN_H
#define GEARS_DEVICE_LAUNCH_PLAN_H

#include "device/cl/ndrange.h"
#include "device/launch/private_copies.h"
#include "device/queue/outcomes.h"

typedef struct Launch {
    Device *device;
    DeviceJob *job;
    Kernel *each, *wide, *chosen; /* all NULL for a host gear */
    NdRange ndrange;
    size_t part_items; /* indices in each slice, or 0 if there are none */
    Window *windows[GEARS_MOST_DATA_PARAMETERS];
    bool is_tight;       /* it has the device to itself, in the smallest windows */
    bool lacked_scratch; /* a host gear was refused scratch memory that would fit if it were tight */
    StatusPlan status;
    const Kernel *zero; /* if the plan has zeroings */
    Command *command;
    PrivateCopies copies;
    Problem problem;
} Launch;

/* Allocates the windows and the scratch memory, and chooses the kernel, its NDRange and its slices. */
bool launch_lay_out(Launch *launch);

size_t launch_part_count(const Launch *launch);

/* What the kernel touches of a use, by the data gear's own offsets. */
CommandAccess launch_access(const Launch *launch, size_t index);

#endif
