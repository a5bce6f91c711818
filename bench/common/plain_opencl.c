#include "plain_opencl.h"

#include "harness.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, LARGEST_GROUP = 1024 };

void check(cl_int status, const char *action) {
    if (status != CL_SUCCESS) fail("OpenCL error %d while %s", status, action);
}

static cl_device_id find_device(cl_device_type type) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS) return NULL;
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) return device;
    }
    return NULL;
}

Device device_open(void) {
    Device device = {.id = find_device(CL_DEVICE_TYPE_GPU)};
    if (!device.id && strcmp(option_text("on", "gpu"), "any-device") == 0)
        device.id = find_device(CL_DEVICE_TYPE_ALL);
    if (!device.id) skip("there is no GPU");
    char name[256];
    check(clGetDeviceInfo(device.id, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the device");
    printf("gpu: %s\n", name);
    cl_int status;
    device.context = clCreateContext(NULL, 1, &device.id, NULL, NULL, &status);
    check(status, "making a context");
    device.queue = clCreateCommandQueue(device.context, device.id, 0, &status);
    check(status, "making a queue");
    return device;
}

cl_mem device_buffer(const Device *device, cl_mem_flags flags, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(device->context, flags, bytes, NULL, &status);
    check(status, "making a buffer");
    return buffer;
}

cl_program device_build(const Device *device, const char *source, const char *options) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    check(status, "loading the source");
    check(clBuildProgram(program, 1, &device->id, options, NULL, NULL), "building");
    return program;
}

cl_kernel device_kernel(cl_program program, const char *name, const cl_mem *buffers) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "making a kernel");
    for (cl_uint i = 0; buffers[i]; i++)
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), (const void *)&buffers[i]), "setting an argument");
    return kernel;
}

size_t device_largest_group(const Device *device) {
    size_t largest;
    check(clGetDeviceInfo(device->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof largest, &largest, NULL),
          "asking for the largest work-group");
    return largest < LARGEST_GROUP ? largest : LARGEST_GROUP;
}

void device_launch(const Device *device, cl_kernel kernel, size_t items, size_t group) {
    check(
        clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL),
        "launching");
}
