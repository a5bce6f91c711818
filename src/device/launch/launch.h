/* Turns a launch job into commands: uploads, the kernel and downloads. Only the device thread may call. */
#ifndef GEARS_DEVICE_LAUNCH_H
#define GEARS_DEVICE_LAUNCH_H

#include "device/device.h"

/* Chooses a device, allocates memory on it, and submits the commands. */
void launch_start(DeviceJob *job);

/* Builds the gear's kernel on the first device, which is open. Only later forecasts tell how that went. */
void launch_prepare(const gears_gear *gear, bool checks_all);

#endif
