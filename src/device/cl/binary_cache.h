/* A disk cache of built OpenCL programs, under the XDG cache folder. Any error here only costs a build. */
#ifndef GEARS_DEVICE_BINARY_CACHE_H
#define GEARS_DEVICE_BINARY_CACHE_H

#include "device/cl/opencl_context.h"

/* The built program, or NULL. */
cl_program binary_cache_load(const OpenclContext *cl, const char *source, const char *options);
void binary_cache_store(const OpenclContext *cl, const char *source, const char *options, cl_program program);

#endif
