/* The body of a __gpu(host) gear, and the device as that body sees it. */
#ifndef GEARS_DRIVING_H
#define GEARS_DRIVING_H

#include "device/kernel_call.h"

typedef struct Drive {
    Device *device;
    DeviceJob *job;
    const gears_opencl_region *regions; /* by use */
    Buffer *scratch;                    /* a list */
    size_t scratch_bytes;               /* as asked for */
    bool is_cramped; /* scratch memory was refused, though the limit allows all that the gear needs */
    gears_opencl_facts facts;
    int status; /* a gears_status; once it is not 0, `problem` says why and stays as it is */
    Problem *problem;
} Drive;

/* Fills in the drive, and calls the job's `drive` on the device's thread. A false means that the gear has
 * failed, perhaps half way. Either way the caller recycles the scratch memory. */
bool driving_run(Drive *drive, Device *device, const KernelCall *call, Problem *problem);

/* The body that this thread is running, or NULL. */
Drive *driving_current(void);

/* For a command that is about to be queued. */
cl_command_queue driving_queue(const Drive *drive);

/* NULL, with the drive's problem set, if there is no room. */
cl_mem driving_scratch(Drive *drive, size_t bytes);

#endif
