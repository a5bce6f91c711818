#include "device/buffers.h"

#include "base/numbers.h"
#include "device/fleet.h"
#include "device/waiting.h"

#include <stdlib.h>

enum { GRANULE = 256, WASTE_FRACTION = 4, SPARE_FRACTION = 4, MOST_LOOKS = 32 };

static unsigned class_of(size_t bytes) { return BUFFER_CLASSES - 1 - (unsigned)__builtin_clzl(bytes); }

static bool serves(const Device *device, const Buffer *buffer, BufferWish wish) {
    const Command *oldest = device->streams[LANE_RUN].oldest;
    return buffer->bytes >= wish.bytes &&
           buffer->bytes - wish.bytes <= wish.bytes / WASTE_FRACTION + GRANULE &&
           (wish.is_scratch || !oldest || oldest->number >= buffer->busy_below);
}

static Buffer *unlink_spare(BufferPool *pool, Buffer **link) {
    Buffer *buffer = *link;
    *link = buffer->next;
    pool->spare_bytes -= buffer->bytes;
    buffer->next = NULL;
    return buffer;
}

static Buffer *take_spare(Device *device, BufferWish wish) {
    BufferPool *pool = &device->pool;
    unsigned first = class_of(larger(wish.bytes, GRANULE));
    for (unsigned size_class = first; size_class <= first + 1 && size_class < BUFFER_CLASSES; size_class++) {
        Buffer **link = &pool->spare[size_class];
        for (int looks = 0; *link && looks < MOST_LOOKS; looks++, link = &(*link)->next)
            if (serves(device, *link, wish)) return unlink_spare(pool, link);
    }
    return NULL;
}

static void destroy(Device *device, Buffer *buffer) {
    device->pool.bytes -= buffer->bytes;
    opencl.ReleaseMemObject(buffer->memory);
    free(buffer);
}

/* Kernels may still use a spare, and NVIDIA's driver would spin in the release until all have ended. */
static void shrink_spare(Device *device, size_t kept_bytes) {
    BufferPool *pool = &device->pool;
    if (pool->spare_bytes <= kept_bytes) return;
    wait_for_stream(&device->streams[LANE_RUN]);
    for (unsigned size_class = BUFFER_CLASSES; size_class--;)
        while (pool->spare[size_class] && pool->spare_bytes > kept_bytes)
            destroy(device, unlink_spare(pool, &pool->spare[size_class]));
}

void buffers_free_spare(Device *device) { shrink_spare(device, 0); }

static bool make_room(Device *device, BufferWish wish, Problem *problem) {
    size_t taken = device->pool.bytes - device->pool.spare_bytes;
    size_t room = taken < device->limit ? device->limit - taken : 0;
    if (wish.bytes > room && !wish.may_exceed) {
        problem_set(problem, "%zu of its %zu bytes are taken", taken, device->limit);
        problem->code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return false;
    }
    size_t left = room > wish.bytes ? room - wish.bytes : 0;
    shrink_spare(device, smaller(left, device->limit / SPARE_FRACTION));
    return true;
}

/* A GPU's driver finds the memory at the first use. That must not be a command that is already promised.
 * A simulator calls itself both kinds, and would take the rest of the buffer for uninitialised. */
static bool commit(const Device *device, const Buffer *buffer, Problem *problem) {
    static const char any;
    if (!device->info.is_gpu || device->info.is_cpu || buffer->is_borrowed) return true;
    return OPENCL_TRY(problem, EnqueueWriteBuffer, device->aside, buffer->memory, false, 0, 1, &any, 0, NULL,
                      NULL) &&
           OPENCL_TRY(problem, Finish, device->aside);
}

static bool allocate(Device *device, Buffer *buffer, char *host, Problem *problem) {
    cl_int code = CL_SUCCESS;
    cl_ulong flags = CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0);
    buffer->memory = opencl.CreateBuffer(device->context, flags, buffer->bytes, host, &code);
    if (!problem_check(problem, "clCreateBuffer", code)) return false;
    if (commit(device, buffer, problem)) return true;
    opencl.ReleaseMemObject(buffer->memory);
    return false;
}

static Buffer *create(Device *device, BufferWish wish, Problem *problem) {
    Buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) {
        problem_no_memory(problem);
        return NULL;
    }
    *buffer = (Buffer){.bytes = wish.bytes, .is_borrowed = wish.host != NULL};
    if (!wish.host && buffer->bytes < GRANULE) buffer->bytes = GRANULE;
    if (!allocate(device, buffer, wish.host, problem)) {
        free(buffer);
        return NULL;
    }
    device->pool.bytes += buffer->bytes;
    return buffer;
}

Buffer *buffers_take(Device *device, BufferWish wish, Problem *problem) {
    Buffer *buffer = wish.host ? NULL : take_spare(device, wish);
    if (buffer || !make_room(device, wish, problem)) return buffer;
    buffer = create(device, wish, problem);
    if (buffer || !buffers_ran_out(problem) || !device->pool.spare_bytes) return buffer;
    buffers_free_spare(device);
    return create(device, wish, problem);
}

void buffers_recycle(Device *device, Buffer *buffer) {
    if (buffer->is_borrowed) {
        destroy(device, buffer);
        return;
    }
    Buffer **spare = &device->pool.spare[class_of(buffer->bytes)];
    buffer->next = *spare;
    *spare = buffer;
    device->pool.spare_bytes += buffer->bytes;
}

void buffers_recycle_scratch(Device *device, Buffer *list) {
    for (Buffer *buffer; (buffer = list); buffers_recycle(device, buffer)) {
        list = buffer->next;
        buffer->busy_below = streams_next_number();
    }
}

bool buffers_ran_out(const Problem *problem) {
    return problem->code == CL_MEM_OBJECT_ALLOCATION_FAILURE || problem->code == CL_INVALID_BUFFER_SIZE ||
           problem->code == CL_OUT_OF_RESOURCES;
}
