/* Chooses the global and local sizes of a launch. */
#ifndef GEARS_SHAPE_H
#define GEARS_SHAPE_H

#include "device/discovery.h"

/* Drivers count work-items in 32 bits here and there. Kernels stride over the indices beyond. */
#define SHAPE_MOST_ITEMS ((size_t)1 << 31)

typedef struct Shape {
    cl_uint dimensions;
    size_t global[3], local[3]; /* 1 in the dimensions left out */
} Shape;

/* One work-item an index, rounded up to whole groups, unless that would pass `most_items` (at least 1) or a
 * limit of the device. No extent is 0. `most_group` is the kernel's own limit. */
Shape shape_choose(const DeviceInfo *info, size_t most_group, const size_t extent[3], size_t most_items);

/* The indices rounded up to whole groups of a hand-written kernel, in which a side of 0 means 1. */
bool shape_in_groups(Shape *shape, const DeviceInfo *info, size_t most_group, const size_t extent[3],
                     const size_t group[3], Problem *problem);

static inline size_t shape_items(const Shape *shape) {
    return shape->global[0] * shape->global[1] * shape->global[2];
}

#endif
