/* The arguments and sizes of one kernel launch, kept so that it can be queued later. */
#ifndef GEARS_DEVICE_KERNEL_CALL_H
#define GEARS_DEVICE_KERNEL_CALL_H

#include "device/cl/ndrange.h"
#include "device/launch/private_copies.h"
#include "include/gears_opencl.h"

/* The submit thread reads only this allocation and constants, since the job is in other cores' caches. */
typedef struct KernelCall {
    DeviceJob *job;
    const gears_gear *gear;
    const Kernel *kernel; /* NULL if a host gear does the queueing */
    NdRange ndrange;
    size_t extent[3];
    size_t part_items;           /* indices in each slice, or 0 if there are none */
    const PrivateCopies *copies; /* NULL if there is no reducer, as in every host gear */
    const char *values;          /* padded with zeros */
    size_t use_count;
    gears_opencl_region regions[]; /* by use, with as many bytes as the kernel is told of */
} KernelCall;

/* Whether a hand-written kernel takes as many arguments as the gear gives. */
bool kernel_call_check(const gears_gear *gear, const Kernel *kernel, Problem *problem);

/* Its plan is a KernelCall. For a host gear it queues only what follows the body. */
Enqueue kernel_call_enqueue;

#endif
