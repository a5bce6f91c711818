/* A ring buffer of pinned memory that a stream's transfers pass through. A driver would stage pageable memory
 * itself, but on one thread, and often while its caller waits. */
#ifndef GEARS_DEVICE_STAGING_H
#define GEARS_DEVICE_STAGING_H

#include "device/cl/opencl_context.h"

/* All zeros has no memory yet. `taken` and `freed` count bytes since it was last empty. */
typedef struct StagingRing {
    cl_mem memory; /* NULL if nothing could be pinned, so that `host` is ordinary memory */
    char *host;
    size_t bytes, taken, freed;
} StagingRing;

bool staging_prepare(StagingRing *ring, const OpenclContext *cl, size_t bytes, Problem *problem);

/* NULL if there is no room now. Giving back `mark` frees these bytes and all that were taken before them. */
char *staging_take(StagingRing *ring, size_t bytes, size_t *mark);
void staging_give_back(StagingRing *ring, size_t mark);

void staging_free(StagingRing *ring, const OpenclContext *cl);

#endif
