/* Opens and closes the devices. Only the device thread may call. */
#ifndef GEARS_DEVICE_LIFECYCLE_H
#define GEARS_DEVICE_LIFECYCLE_H

#include "device/queue/devices.h"

/* Chooses the devices and opens the first, unless that is done. */
bool lifecycle_open_devices(Problem *problem);

/* Does nothing if it is open. */
bool lifecycle_open(Device *device, Problem *problem);

/* No command may be left. */
void lifecycle_close_devices(void);

#endif
