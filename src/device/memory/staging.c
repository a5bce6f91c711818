#include "device/memory/staging.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

static bool pin(StagingRing *ring, const OpenclContext *cl) {
    cl_int code = CL_SUCCESS;
    cl_mem memory =
        opencl.CreateBuffer(cl->handle, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, ring->bytes, NULL, &code);
    if (code != CL_SUCCESS) return false;
    ring->host = opencl.EnqueueMapBuffer(cl->blocking_queue, memory, true, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         ring->bytes, 0, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        ring->memory = memory;
    else
        opencl.ReleaseMemObject(memory);
    return code == CL_SUCCESS;
}

bool staging_prepare(StagingRing *ring, const OpenclContext *cl, size_t bytes, Problem *problem) {
    if (ring->host) return true;
    ring->bytes = bytes;
    if (!pin(ring, cl)) ring->host = aligned_alloc(ALIGNMENT, bytes);
    return ring->host || problem_set(problem, "out of memory");
}

char *staging_take(StagingRing *ring, size_t bytes, size_t *mark) {
    size_t start = ring->taken;
    if (start % ring->bytes + bytes > ring->bytes) start = round_up(start, ring->bytes);
    size_t end = start + round_up(bytes, ALIGNMENT);
    if (end - ring->freed > ring->bytes) return NULL;
    *mark = ring->taken = end;
    return ring->host + start % ring->bytes;
}

/* Starting again from the front keeps isolated transfers in the same cache lines. */
void staging_give_back(StagingRing *ring, size_t mark) {
    ring->freed = mark;
    if (ring->freed == ring->taken) ring->freed = ring->taken = 0;
}

void staging_free(StagingRing *ring, const OpenclContext *cl) {
    if (!ring->memory) {
        free(ring->host);
        return;
    }
    /* The buffer is released whether or not this succeeds. */
    (void)opencl.EnqueueUnmapMemObject(cl->blocking_queue, ring->memory, ring->host, 0, NULL, NULL);
    opencl.ReleaseMemObject(ring->memory);
}
