/* Turns a job into commands. Only the device thread may call. */
#ifndef GEARS_DEVICE_LAUNCH_H
#define GEARS_DEVICE_LAUNCH_H

#include "device/device.h"

/* Finds a device and room on it, and makes the commands for the uploads, the kernel and the reductions. */
void launch_start(DeviceJob *job);

/* Builds the gear's kernel on the first device, which is open. Only later forecasts tell how that went. */
void launch_prepare(const gears_gear *gear);

#endif
