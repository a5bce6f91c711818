/* Times commands by their profiling events, for a job that asks and for the trace. */
#ifndef GEARS_DEVICE_TIMING_H
#define GEARS_DEVICE_TIMING_H

#include "device/queue/devices.h"

/* For a part that has completed. If the driver gives no times, the host's are used. */
void timing_report(Device *device, const CommandPart *part);

#endif
