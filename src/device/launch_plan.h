/* A launch while it is planned. launch_layout.c decides how it runs, launch_command.c describes that to a
 * stream, and launch.c sees it through. */
#ifndef GEARS_LAUNCH_PLAN_H
#define GEARS_LAUNCH_PLAN_H

#include "device/fleet.h"
#include "device/kernel_call.h"

typedef struct Launch {
    Device *device;
    Flight *flight;
    DeviceJob *job;
    Kernel *each, *wide, *chosen; /* all NULL for a host gear */
    Shape shape;
    size_t part_items; /* as in KernelCall */
    Window *windows[GEARS_MOST_DATA_PARAMETERS];
    uint64_t awaited; /* a bit for each use that the host is expected to read next */
    bool is_tight;    /* it has the device to itself, in the smallest windows */
    bool was_cramped; /* a host gear was refused scratch memory that would fit in that case */
    PrivateCopies copies;
    Problem problem;
} Launch;

/* Builds them if need be. */
bool launch_find_kernels(Launch *launch, const gears_gear *gear);

/* Finds the windows and the scratch memory, and chooses the kernel, its shape and its slices. */
bool launch_lay_out(Launch *launch);

size_t launch_part_count(const Launch *launch);

/* What the kernel touches of a use, by the data gear's own offsets. */
Access launch_access(const Launch *launch, size_t index);

/* NULL if memory ran out. */
Command *launch_make_command(const Launch *launch);

#endif
