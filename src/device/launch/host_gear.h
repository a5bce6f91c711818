/* Runs the body of a __gpu(host) gear, which queues its own OpenCL work through gears_opencl.h. */
#ifndef GEARS_DEVICE_HOST_GEAR_H
#define GEARS_DEVICE_HOST_GEAR_H

#include "device/queue/devices.h"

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

/* Runs the body on the device thread, given `device`, `job`, `regions` and `problem`. False means that the
 * gear has failed, perhaps half way. Either way the caller recycles the scratch memory. */
bool host_gear_run(HostGear *host_gear);

/* The body that this thread is running, or NULL. */
HostGear *host_gear_current(void);

/* The queue for a command that the body is about to add. From here on the job may have changed data. */
cl_command_queue host_gear_queue(const HostGear *host_gear);

/* NULL, with the host gear's problem set, if there is no room. */
cl_mem host_gear_scratch(HostGear *host_gear, size_t bytes);

#endif
