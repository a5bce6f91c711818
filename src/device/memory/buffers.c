#include "device/memory/buffers.h"

#include "base/memory.h"
#include "base/numbers.h"

enum { GRANULE = 256, WASTE_FRACTION = 4, MOST_LOOKS = 32 };

static unsigned class_of(size_t bytes) { return BUFFER_CLASSES - 1 - (unsigned)__builtin_clzl(bytes); }

static bool fits(const DeviceBuffer *buffer, size_t bytes) {
    return buffer->bytes >= bytes && buffer->bytes - bytes <= bytes / WASTE_FRACTION + GRANULE;
}

static DeviceBuffer *unlink_spare(BufferPool *pool, DeviceBuffer **link) {
    DeviceBuffer *buffer = *link;
    *link = buffer->next;
    pool->spare_bytes -= buffer->bytes;
    buffer->next = NULL;
    return buffer;
}

DeviceBuffer *buffers_reuse(BufferPool *pool, size_t bytes, uint64_t oldest_kernel) {
    unsigned first = class_of(larger(bytes, GRANULE));
    for (unsigned size_class = first; size_class <= first + 1 && size_class < BUFFER_CLASSES; size_class++) {
        DeviceBuffer **link = &pool->spare[size_class];
        for (int looks = 0; *link && looks < MOST_LOOKS; looks++, link = &(*link)->next)
            if (fits(*link, bytes) && oldest_kernel >= (*link)->busy_below) return unlink_spare(pool, link);
    }
    return NULL;
}

static void destroy(BufferPool *pool, DeviceBuffer *buffer) {
    pool->bytes -= buffer->bytes;
    opencl.ReleaseMemObject(buffer->memory);
    memory_free(buffer);
}

void buffers_shrink(BufferPool *pool, size_t kept_bytes) {
    for (unsigned size_class = BUFFER_CLASSES; size_class--;)
        while (pool->spare[size_class] && pool->spare_bytes > kept_bytes)
            destroy(pool, unlink_spare(pool, &pool->spare[size_class]));
}

/* A GPU's driver allocates the memory at first use, and may fail then. So one byte is written now, before a
 * job that needs the buffer is issued. A simulator, which reports being both CPU and GPU, is skipped: it
 * would take the rest of the buffer for uninitialised. */
static bool commit(const OpenclContext *cl, const DeviceBuffer *buffer, Problem *problem) {
    static const char any;
    if (!cl->info->is_gpu || cl->info->is_cpu || buffer->is_borrowed) return true;
    return OPENCL_TRY(problem, EnqueueWriteBuffer, cl->blocking_queue, buffer->memory, false, 0, 1, &any, 0,
                      NULL, NULL) &&
           OPENCL_TRY(problem, Finish, cl->blocking_queue);
}

DeviceBuffer *buffers_create(BufferPool *pool, const OpenclContext *cl, size_t bytes, char *host,
                             Problem *problem) {
    if (!host) bytes = round_up(larger(bytes, GRANULE), sizeof(cl_uint)); /* an atomic swaps a whole word */
    cl_int code = CL_SUCCESS;
    cl_mem memory = opencl.CreateBuffer(cl->handle, CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0),
                                        bytes, host, &code);
    if (!problem_check(problem, "clCreateBuffer", code)) return NULL;
    DeviceBuffer *buffer = memory_new(sizeof *buffer);
    *buffer = (DeviceBuffer){.memory = memory, .bytes = bytes, .is_borrowed = host != NULL};
    pool->bytes += bytes;
    if (commit(cl, buffer, problem)) return buffer;
    destroy(pool, buffer);
    return NULL;
}

void buffers_recycle(BufferPool *pool, DeviceBuffer *buffer) {
    if (buffer->is_borrowed) {
        destroy(pool, buffer);
        return;
    }
    DeviceBuffer **spare = &pool->spare[class_of(buffer->bytes)];
    buffer->next = *spare;
    *spare = buffer;
    pool->spare_bytes += buffer->bytes;
}

bool buffers_ran_out(const Problem *problem) {
    return problem->code == CL_MEM_OBJECT_ALLOCATION_FAILURE || problem->code == CL_INVALID_BUFFER_SIZE ||
           problem->code == CL_OUT_OF_RESOURCES;
}
