/* Makes the command that queues a planned launch. Only the device thread may call. */
#ifndef GEARS_DEVICE_LAUNCH_COMMAND_H
#define GEARS_DEVICE_LAUNCH_COMMAND_H

#include "device/launch/launch_plan.h"

Command *launch_make_command(const Launch *launch);

#endif
