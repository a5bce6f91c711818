/* Builds each OpenCL program once, and hands out its kernels. Only the device thread may call. */
#ifndef GEARS_DEVICE_PROGRAMS_H
#define GEARS_DEVICE_PROGRAMS_H

#include "device/cl/opencl_context.h"
#include "include/gears_opencl.h"

typedef struct Kernel {
    struct Kernel *next; /* of the same program */
    char *name;
    cl_kernel handle;
    size_t most_group; /* work-items in one group */
    cl_uint argument_count;
    const struct gears_gear *validated_for; /* the driver has accepted a launch of it for this gear */
    bool has_no_status;                     /* its last two arguments are set, to null and 0 */
} Kernel;

/* The source is identified by its address. The kernel lasts until programs_free. */
Kernel *programs_get(OpenclContext *cl, gears_opencl_kernel wanted, Problem *problem);

/* Whether the source, options or name caused the problem, so that another try would fail too. */
bool programs_refused(const Problem *problem);

void programs_free(OpenclContext *cl);

/* Also for the submit thread. */
static inline bool kernel_set_argument(const Kernel *kernel, cl_uint index, gears_opencl_argument argument,
                                       Problem *problem) {
    return OPENCL_TRY(problem, SetKernelArg, kernel->handle, index, argument.bytes, argument.value) ||
           problem_prepend(problem, "argument %u: ", index);
}

#endif
