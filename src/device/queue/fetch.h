/* A fetch makes ranges of data gears valid on the host, so that a gear can use them there. Only the device
 * thread may call. */
#ifndef GEARS_DEVICE_FETCH_H
#define GEARS_DEVICE_FETCH_H

#include "device/queue/pending_jobs.h"

/* Never waits. The job is done when its downloads, and all commands that conflict with it, have completed. */
void fetch_plan(DeviceJob *job);

#endif
