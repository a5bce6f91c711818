/* What a __gpu(host) gear may call. Its body runs on the host while its data parameters are on a device, and
 * it puts work on that device's in-order queue. It needs no OpenCL header. docs/opencl.md is the manual.
 *
 * A call that goes wrong fails the gear, and the calls after it do nothing. */
#ifndef GEARS_OPENCL_H
#define GEARS_OPENCL_H

#include "gears_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's own tags */
struct _cl_mem;
struct _cl_command_queue;
/* NOLINTEND(bugprone-reserved-identifier) */

/* A range of a cl_mem, in bytes. `memory` may be NULL if `bytes` is 0. */
typedef struct gears_opencl_region {
    struct _cl_mem *memory;
    size_t offset, bytes;
} gears_opencl_region;

/* Where a data parameter is. The pointer itself must not be read or written through. */
GEARS_API gears_opencl_region gears_opencl_buffer(const void *parameter);

/* Uninitialised device memory, which lasts until the gear's commands have ended. Its offset is 0. */
GEARS_API gears_opencl_region gears_opencl_scratch(size_t bytes);

/* The cl_command_queue. The gear need not wait for what it puts there. */
GEARS_API struct _cl_command_queue *gears_opencl_queue(void);

typedef struct gears_opencl_facts {
    const char *name, *vendor, *extensions;
    int is_gpu;
    unsigned compute_units;
    unsigned nvidia_capability; /* such as 90; 0 on other vendors' devices */
    size_t local_bytes, largest_group;
} gears_opencl_facts;

GEARS_API const gears_opencl_facts *gears_opencl_device(void);

/* A kernel of an OpenCL C program. Each source, which has static storage, is built once for each text of
 * `options` and each device. */
typedef struct gears_opencl_kernel {
    const char *source, *options, *name;
} gears_opencl_kernel;

/* As for clSetKernelArg: a NULL `value` asks for local memory. */
typedef struct gears_opencl_argument {
    const void *value;
    size_t bytes;
} gears_opencl_argument;

/* The largest work-group that the kernel allows; 0 if it does not build. That alone fails no gear, so one may
 * fall back on another kernel. */
GEARS_API size_t gears_opencl_largest_group(const gears_opencl_kernel *kernel);

/* Each of these queues one command, and returns 0 or a gears_status. */
GEARS_API int gears_opencl_launch(const gears_opencl_kernel *kernel, size_t groups, size_t group_size,
                                  const gears_opencl_argument *arguments, size_t argument_count);
GEARS_API int gears_opencl_clear(gears_opencl_region buffer);
GEARS_API int gears_opencl_copy(gears_opencl_region to, gears_opencl_region from);

#ifdef __cplusplus
}
#endif

#endif
