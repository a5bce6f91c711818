/* Lists the OpenCL devices, and what each can do. */
#ifndef GEARS_DEVICE_DISCOVERY_H
#define GEARS_DEVICE_DISCOVERY_H

#include "device/cl/problem.h"

enum { DEVICE_NAME_SIZE = 256, DEVICE_EXTENSIONS_SIZE = 8192 };

typedef struct DeviceInfo {
    cl_platform_id platform;
    cl_device_id id;
    char name[DEVICE_NAME_SIZE], platform_name[DEVICE_NAME_SIZE], vendor[DEVICE_NAME_SIZE];
    char version[DEVICE_NAME_SIZE], driver_version[DEVICE_NAME_SIZE];
    char extensions[DEVICE_EXTENSIONS_SIZE];
    char flaw[128];     /* why it can run no gear at all, or empty */
    unsigned abilities; /* the GEARS_KERNEL_* needs that it meets */
    bool is_gpu, is_cpu, shares_host_memory;
    bool shares_buffers; /* its queues may work at once on different parts of one buffer */
    cl_uint compute_units;
    unsigned nvidia_capability; /* such as 90, or 0 */
    cl_ulong memory, largest_buffer, local_bytes;
    size_t most_local[3], most_group;
} DeviceInfo;

/* A device's number is its index here. */
typedef struct DeviceList {
    DeviceInfo *devices;
    size_t count;
} DeviceList;

/* Lists the devices of every platform. Finding none is a problem, which says what to install. */
bool discovery_list(DeviceList *list, Problem *problem);
void discovery_free(DeviceList *list);

/* The name, for a message, of the first of these GEARS_KERNEL_* needs. */
const char *discovery_need_name(unsigned needs);

#endif
