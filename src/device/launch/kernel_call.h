/* The command of a planned launch. It keeps the kernel's arguments and sizes, so that it can be queued later.
 * Only the device thread may call. */
#ifndef GEARS_DEVICE_KERNEL_CALL_H
#define GEARS_DEVICE_KERNEL_CALL_H

#include "device/launch/launch_plan.h"

/* Whether a hand-written kernel takes as many arguments as the gear gives. */
bool kernel_call_check(const gears_gear *gear, const Kernel *kernel, Problem *problem);

/* For a host gear, the command queues only what follows the body. */
Command *kernel_call_command(const Launch *launch);

/* Where that command finds each use. */
const gears_opencl_region *kernel_call_regions(const Command *command);

#endif
