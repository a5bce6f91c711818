/* The kernels and the identity for a reducer's element type and operator. */
#ifndef GEARS_DEVICE_REDUCE_KERNELS_H
#define GEARS_DEVICE_REDUCE_KERNELS_H

#include "device/queue/devices.h"

typedef struct ReduceKernels {
    const Kernel *fill, *fold; /* those of kernels/reduce.cl */
    size_t element_size;
    _Alignas(uint64_t) char identity[sizeof(uint64_t)];
} ReduceKernels;

/* Builds the kernels if need be. Only the device thread may call. */
bool reduce_kernels_find(Device *device, const gears_parameter *parameter, gears_mode mode,
                         ReduceKernels *kernels, Problem *problem);

#endif
