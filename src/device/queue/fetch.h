/* A fetch makes ranges of data gears valid on the host, so that a gear can use them there. Only the device
 * thread may call. */
#ifndef GEARS_DEVICE_FETCH_H
#define GEARS_DEVICE_FETCH_H

#include "device/device.h"

/* Never waits. The job is done when its downloads, and all commands that conflict with it, have completed. */
void fetch_plan(DeviceJob *job);

/* For a fetch with no reference left. If a command still conflicts with it, it waits for that one too. */
bool fetch_waits_again(DeviceJob *job);

#endif
