#include "device/memory/buffers.h"

#include "base/numbers.h"
#include "device/queue/devices.h"
#include "device/queue/polling.h"

#include <stdlib.h>

enum { GRANULE = 256, WASTE_FRACTION = 4, SPARE_FRACTION = 4, MOST_LOOKS = 32 };

static unsigned class_of(size_t bytes) { return BUFFER_CLASSES - 1 - (unsigned)__builtin_clzl(bytes); }

static bool serves(const Device *device, const DeviceBuffer *buffer, BufferRequest wanted) {
    const Command *oldest = device->streams[STREAM_KERNELS].oldest;
    return buffer->bytes >= wanted.bytes &&
           buffer->bytes - wanted.bytes <= wanted.bytes / WASTE_FRACTION + GRANULE &&
           (wanted.is_scratch || !oldest || oldest->number >= buffer->busy_below);
}

static DeviceBuffer *unlink_spare(BufferPool *pool, DeviceBuffer **link) {
    DeviceBuffer *buffer = *link;
    *link = buffer->next;
    pool->spare_bytes -= buffer->bytes;
    buffer->next = NULL;
    return buffer;
}

static DeviceBuffer *take_spare(Device *device, BufferRequest wanted) {
    BufferPool *pool = &device->pool;
    unsigned first = class_of(larger(wanted.bytes, GRANULE));
    for (unsigned size_class = first; size_class <= first + 1 && size_class < BUFFER_CLASSES; size_class++) {
        DeviceBuffer **link = &pool->spare[size_class];
        for (int looks = 0; *link && looks < MOST_LOOKS; looks++, link = &(*link)->next)
            if (serves(device, *link, wanted)) return unlink_spare(pool, link);
    }
    return NULL;
}

static void destroy(Device *device, DeviceBuffer *buffer) {
    device->pool.bytes -= buffer->bytes;
    opencl.ReleaseMemObject(buffer->memory);
    free(buffer);
}

/* Kernels may still use a spare, and NVIDIA's driver would spin in the release until all have ended. */
static void shrink_spare(Device *device, size_t kept_bytes) {
    BufferPool *pool = &device->pool;
    if (pool->spare_bytes <= kept_bytes) return;
    polling_until_empty(&device->streams[STREAM_KERNELS]);
    for (unsigned size_class = BUFFER_CLASSES; size_class--;)
        while (pool->spare[size_class] && pool->spare_bytes > kept_bytes)
            destroy(device, unlink_spare(pool, &pool->spare[size_class]));
}

void buffers_free_spare(Device *device) { shrink_spare(device, 0); }

static bool make_room(Device *device, BufferRequest wanted, Problem *problem) {
    size_t taken = device->pool.bytes - device->pool.spare_bytes;
    size_t room = taken < device->limit ? device->limit - taken : 0;
    if (wanted.bytes > room && !wanted.may_exceed) {
        problem_set(problem, "%zu of its %zu bytes are taken", taken, device->limit);
        problem->code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return false;
    }
    size_t left = room > wanted.bytes ? room - wanted.bytes : 0;
    shrink_spare(device, smaller(left, device->limit / SPARE_FRACTION));
    return true;
}

/* A GPU's driver finds the memory at the first use. That must not be a command that is already promised.
 * A simulator calls itself both kinds, and would take the rest of the buffer for uninitialised. */
static bool commit(const Device *device, const DeviceBuffer *buffer, Problem *problem) {
    static const char any;
    if (!device->info.is_gpu || device->info.is_cpu || buffer->is_borrowed) return true;
    return OPENCL_TRY(problem, EnqueueWriteBuffer, device->blocking_queue, buffer->memory, false, 0, 1, &any,
                      0, NULL, NULL) &&
           OPENCL_TRY(problem, Finish, device->blocking_queue);
}

static bool allocate(Device *device, DeviceBuffer *buffer, char *host, Problem *problem) {
    cl_int code = CL_SUCCESS;
    cl_ulong flags = CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0);
    buffer->memory = opencl.CreateBuffer(device->context, flags, buffer->bytes, host, &code);
    if (!problem_check(problem, "clCreateBuffer", code)) return false;
    if (commit(device, buffer, problem)) return true;
    opencl.ReleaseMemObject(buffer->memory);
    return false;
}

static DeviceBuffer *create(Device *device, BufferRequest wanted, Problem *problem) {
    DeviceBuffer *buffer = malloc(sizeof *buffer);
    if (!buffer) {
        problem_no_memory(problem);
        return NULL;
    }
    *buffer = (DeviceBuffer){.bytes = wanted.bytes, .is_borrowed = wanted.host != NULL};
    if (!wanted.host && buffer->bytes < GRANULE) buffer->bytes = GRANULE;
    if (!allocate(device, buffer, wanted.host, problem)) {
        free(buffer);
        return NULL;
    }
    device->pool.bytes += buffer->bytes;
    return buffer;
}

DeviceBuffer *buffers_take(Device *device, BufferRequest wanted, Problem *problem) {
    DeviceBuffer *buffer = wanted.host ? NULL : take_spare(device, wanted);
    if (buffer || !make_room(device, wanted, problem)) return buffer;
    buffer = create(device, wanted, problem);
    if (buffer || !buffers_ran_out(problem) || !device->pool.spare_bytes) return buffer;
    buffers_free_spare(device);
    return create(device, wanted, problem);
}

void buffers_recycle(Device *device, DeviceBuffer *buffer) {
    if (buffer->is_borrowed) {
        destroy(device, buffer);
        return;
    }
    DeviceBuffer **spare = &device->pool.spare[class_of(buffer->bytes)];
    buffer->next = *spare;
    *spare = buffer;
    device->pool.spare_bytes += buffer->bytes;
}

void buffers_recycle_scratch(Device *device, DeviceBuffer *list) {
    for (DeviceBuffer *buffer; (buffer = list); buffers_recycle(device, buffer)) {
        list = buffer->next;
        buffer->busy_below = streams_next_number();
    }
}

bool buffers_ran_out(const Problem *problem) {
    return problem->code == CL_MEM_OBJECT_ALLOCATION_FAILURE || problem->code == CL_INVALID_BUFFER_SIZE ||
           problem->code == CL_OUT_OF_RESOURCES;
}
