/* What the hand-written OpenCL peers share. Every call ends the program if it fails. */
#ifndef BENCH_PLAIN_OPENCL_H
#define BENCH_PLAIN_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

typedef struct Device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
} Device;

void check(cl_int status, const char *action);

/* Opens a GPU, or with on=any-device whatever there is, and prints its name. Skips if there is none. */
Device device_open(void);

cl_mem device_buffer(const Device *device, cl_mem_flags flags, size_t bytes);
cl_program device_build(const Device *device, const char *source, const char *options);

/* Its first arguments are the buffers, which end with NULL. */
cl_kernel device_kernel(cl_program program, const char *name, const cl_mem *buffers);

/* At most 1024. */
size_t device_largest_group(const Device *device);

/* A `group` of 0 is left to the driver. */
void device_launch(const Device *device, cl_kernel kernel, size_t items, size_t group);

#endif
