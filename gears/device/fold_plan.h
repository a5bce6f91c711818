/* Builds and launches kernels/spans.cl for one device and element type: reduce, and the two-pass scan. */
#ifndef GEARS_DEVICE_FOLD_PLAN_H
#define GEARS_DEVICE_FOLD_PLAN_H

#include "gears/device/method.h"
#include "gears/device/program.h"
#include "gears/element.h"

typedef struct FoldPlan {
    KernelProgram program;
    Element element;
    size_t tile, wanted_spans;
} FoldPlan;

/* One that can run `kernel`, with the largest work-groups that the method and the device allow. */
FoldPlan fold_plan_for(Method method, Element element, const char *kernel);

/* Scratch memory with an element for each span of `from`. */
gears_opencl_region fold_plan_partials(const FoldPlan *plan, gears_opencl_region from);

/* Running sums in two passes. It spoils `partials`. */
void fold_plan_scan(const FoldPlan *plan, gears_opencl_region from, gears_opencl_region to, bool is_inclusive,
                    gears_opencl_region partials);

/* The first arguments of every scan kernel. */
#define SCAN_ARGUMENTS(from, to, size)                                                                       \
    ELEMENTS(from, size), ELEMENTS(to, size), ARGUMENT(uint64_t, (to).bytes / (size))

#endif
