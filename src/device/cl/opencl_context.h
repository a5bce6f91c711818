/* The OpenCL context of one device. Only the device thread may call. */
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

/* Does nothing if it is open. */
bool opencl_context_open(OpenclContext *cl, Problem *problem);
void opencl_context_close(OpenclContext *cl);

#endif
