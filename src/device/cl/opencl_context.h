/* The OpenCL context of one device. Only the device thread may use it; launch/lifecycle.h opens and closes
 * it. */
#ifndef GEARS_DEVICE_OPENCL_CONTEXT_H
#define GEARS_DEVICE_OPENCL_CONTEXT_H

#include "device/cl/discovery.h"

enum { PROGRAM_BUCKETS = 251 };

typedef struct OpenclContext {
    const DeviceInfo *info;
    cl_context handle;                         /* NULL while it is closed */
    cl_command_queue blocking_queue;           /* for blocking calls, which must not wait behind kernels */
    bool uses_cache;                           /* of binaries on disk */
    struct Program *programs[PROGRAM_BUCKETS]; /* private to programs.c */
} OpenclContext;

#endif
