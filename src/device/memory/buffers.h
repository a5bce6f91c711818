/* Device memory, within the device's limit. Buffers of every size are pooled. Only the device thread may
 * call. */
#ifndef GEARS_DEVICE_BUFFERS_H
#define GEARS_DEVICE_BUFFERS_H

#include "device/cl/problem.h"

typedef struct Device Device;

typedef struct DeviceBuffer {
    struct DeviceBuffer *next;
    cl_mem memory;
    size_t bytes;
    size_t users;        /* unfinished commands */
    uint64_t busy_below; /* as scratch, it may be in use by the kernels with lower numbers */
    bool is_borrowed;    /* it is host memory */
} DeviceBuffer;

enum { BUFFER_CLASSES = 64 };

typedef struct BufferPool {
    DeviceBuffer *spare[BUFFER_CLASSES]; /* by the logarithm of the size */
    size_t bytes, spare_bytes;           /* the first includes the second */
} BufferPool;

typedef struct BufferRequest {
    size_t bytes;    /* not 0 */
    char *host;      /* the memory to borrow, or NULL */
    bool is_scratch; /* only the stream that runs kernels will use it, so that one may still be at it */
    bool may_exceed; /* the caller has seen to the limit, which rounding must not upset */
} BufferRequest;

DeviceBuffer *buffers_take(Device *device, BufferRequest wanted, Problem *problem);

/* Takes back an idle buffer, or a list of scratch whose commands have all been submitted. */
void buffers_recycle(Device *device, DeviceBuffer *buffer);
void buffers_recycle_scratch(Device *device, DeviceBuffer *list);

void buffers_free_spare(Device *device);

/* Whether the problem is a want of device memory, by the driver's word or by the limit. */
bool buffers_ran_out(const Problem *problem);

#endif
