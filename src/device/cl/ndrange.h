/* Chooses the global and local sizes of a launch. */
#ifndef GEARS_DEVICE_NDRANGE_H
#define GEARS_DEVICE_NDRANGE_H

#include "device/cl/discovery.h"

/* Some drivers count work-items in 32 bits. Kernels stride over the indices beyond this. */
#define NDRANGE_MOST_ITEMS ((size_t)1 << 31)

typedef struct NdRange {
    cl_uint dimensions;
    size_t global[3], local[3]; /* 1 in the dimensions left out */
} NdRange;

/* One work-item an index, rounded up to whole groups, unless that would pass `most_items` (at least 1) or a
 * limit of the device. No extent is 0. `most_group` is the kernel's own limit. */
NdRange ndrange_choose(const DeviceInfo *info, size_t most_group, const size_t extent[3], size_t most_items);

/* The indices rounded up to whole groups of a hand-written kernel, in which a side of 0 means 1. */
bool ndrange_in_groups(NdRange *ndrange, const DeviceInfo *info, size_t most_group, const size_t extent[3],
                       const size_t group[3], Problem *problem);

static inline size_t ndrange_items(const NdRange *ndrange) {
    return ndrange->global[0] * ndrange->global[1] * ndrange->global[2];
}

#endif
