/* The body of a __gpu(host) gear, and the device as that body sees it. */
#ifndef GEARS_DEVICE_HOST_GEAR_H
#define GEARS_DEVICE_HOST_GEAR_H

#include "device/launch/kernel_call.h"

typedef struct HostGear {
    Device *device;
    DeviceJob *job;
    const gears_opencl_region *regions; /* by use */
    DeviceBuffer *scratch;              /* a list */
    size_t scratch_bytes;               /* as asked for */
    bool lacks_scratch; /* scratch memory was refused, though the limit allows all that the gear needs */
    gears_opencl_facts facts;
    int status; /* a gears_status; once it is not 0, `problem` says why and stays as it is */
    Problem *problem;
} HostGear;

/* Fills in the drive, and calls the job's `drive` on the device's thread. A false means that the gear has
 * failed, perhaps half way. Either way the caller recycles the scratch memory. */
bool host_gear_run(HostGear *host_gear, Device *device, const KernelCall *call, Problem *problem);

/* The body that this thread is running, or NULL. */
HostGear *host_gear_current(void);

/* For a command that is about to be queued. */
cl_command_queue host_gear_queue(const HostGear *host_gear);

/* NULL, with the drive's problem set, if there is no room. */
cl_mem host_gear_scratch(HostGear *host_gear, size_t bytes);

#endif
