/* OpenCL buffers, and a pool of spare ones by size. Only the device thread may call. */
#ifndef GEARS_DEVICE_BUFFERS_H
#define GEARS_DEVICE_BUFFERS_H

#include "device/cl/opencl_context.h"

typedef struct DeviceBuffer {
    struct DeviceBuffer *next;
    cl_mem memory;
    size_t bytes;
    size_t users;        /* the unfinished commands on it */
    uint64_t busy_below; /* after use as scratch, kernels with lower numbers may still be using it */
    bool is_borrowed;    /* it is host memory */
} DeviceBuffer;

enum { BUFFER_CLASSES = 64 };

typedef struct BufferPool {
    DeviceBuffer *spare[BUFFER_CLASSES]; /* by the logarithm of the size */
    size_t bytes, spare_bytes;           /* the first includes the second */
} BufferPool;

static inline size_t buffers_used_bytes(const BufferPool *pool) { return pool->bytes - pool->spare_bytes; }

/* A spare of about that size, or NULL. Commands numbered below `oldest_kernel` count as having finished with
 * it. */
DeviceBuffer *buffers_reuse(BufferPool *pool, size_t bytes, uint64_t oldest_kernel);

/* `host` is memory to borrow, or NULL. */
DeviceBuffer *buffers_create(BufferPool *pool, const OpenclContext *cl, size_t bytes, char *host,
                             Problem *problem);

/* Makes it a spare, or releases it if it is borrowed. */
void buffers_recycle(BufferPool *pool, DeviceBuffer *buffer);

/* Releases spares, largest first, until at most `kept_bytes` are left. */
void buffers_shrink(BufferPool *pool, size_t kept_bytes);

/* Whether the problem is a lack of device memory, reported by the driver or caused by the limit. */
bool buffers_ran_out(const Problem *problem);

#endif
