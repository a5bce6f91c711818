/* Builds and launches kernels/spans.cl for one device and element type: reduce, and the two-pass scan. */
#ifndef GEARS_DEVICE_FOLD_PLAN_H
#define GEARS_DEVICE_FOLD_PLAN_H

#include "gears/device/method.h"
#include "gears/device/program.h"
#include "gears/element.h"

/* In the order of the kernel's own list. */
typedef enum Fold {
    FOLD_ADD,
    FOLD_MULTIPLY,
    FOLD_AND,
    FOLD_OR,
    FOLD_XOR,
    FOLD_MIN,
    FOLD_MAX,
    FOLD_SIGNED_MIN,
    FOLD_SIGNED_MAX
} Fold;

typedef struct FoldPlan {
    KernelProgram program;
    size_t element_size, tile, wanted_spans;
} FoldPlan;

/* One that can run `kernel`, with the largest work-groups that the method and the device allow. */
FoldPlan fold_plan_for(Method method, Element element, const char *kernel);

Spans fold_plan_spans(const FoldPlan *plan, gears_opencl_region from);

/* Writes one element of `to` for each span. The spans may stop short of the end of `from`. */
void fold_plan_fold(const FoldPlan *plan, Fold fold, gears_opencl_region from, Spans spans,
                    gears_opencl_region to);

/* Scratch memory with an element for each span of `from`. */
gears_opencl_region fold_plan_partials(const FoldPlan *plan, gears_opencl_region from);

/* Running sums in two passes. It spoils `partials`. */
void fold_plan_scan(const FoldPlan *plan, gears_opencl_region from, gears_opencl_region to, bool is_inclusive,
                    gears_opencl_region partials);

/* The first arguments of every scan kernel. */
#define SCAN_ARGUMENTS(from, to, size)                                                                       \
    ELEMENTS(from, size), ELEMENTS(to, size), ARGUMENT(uint64_t, (to).bytes / (size))

#endif
