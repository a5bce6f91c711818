/* Builds each OpenCL program once. Only the device thread may call. */
#ifndef GEARS_DEVICE_PROGRAMS_H
#define GEARS_DEVICE_PROGRAMS_H

#include "device/cl/opencl_context.h"

enum { PROGRAM_BUCKETS = 251 };

typedef struct Kernel {
    cl_kernel handle;
    size_t most_group; /* work-items in one group */
    cl_uint argument_count;
    const struct gears_gear *validated_for; /* the driver has accepted a launch of it for this gear */
} Kernel;

/* The source has static storage, and is identified by its address. The other two are copied. */
typedef struct KernelSource {
    const char *source, *options, *name;
} KernelSource;

typedef struct Programs {
    const OpenclContext *cl;
    bool uses_cache;
    struct Program *buckets[PROGRAM_BUCKETS];
} Programs;

/* The kernel lasts until programs_free. */
Kernel *programs_get(Programs *programs, const KernelSource *source, Problem *problem);

/* Whether the source, options or name caused the problem, so that another try would fail too. */
bool programs_refused(const Problem *problem);

void programs_free(Programs *programs);

#endif
