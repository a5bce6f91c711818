/* Makes data gears fit for a use on the host. Only the device thread may call. */
#ifndef GEARS_DEVICE_FETCH_H
#define GEARS_DEVICE_FETCH_H

#include "device/queue/pending_jobs.h"

/* Never waits. The job lands when its downloads, and all commands that are in its way, have ended. */
void fetch_plan(DeviceJob *job);

#endif
