/* Pins (page-locks) a data gear's own memory, once it has been staged often enough to repay the cost.
 * NVIDIA's driver pins the memory of a CL_MEM_USE_HOST_PTR buffer, and then transfers it with no copy on the
 * host. */
#ifndef GEARS_DEVICE_PINS_H
#define GEARS_DEVICE_PINS_H

#include "device/cl/opencl_context.h"

/* All zeros is not pinned. */
typedef struct Pin {
    _Atomic(cl_mem) memory;
    const OpenclContext *cl;
    size_t bytes, staged_bytes;
    unsigned forks; /* the count of forks when it was pinned */
    struct Pin *next, **link;
} Pin;

/* For the device thread, before it transfers `moved` of these bytes: whether they are pinned for the
 * device. */
bool pins_cover(Pin *pin, const OpenclContext *cl, char *host, size_t bytes, size_t moved);

/* For any thread, before the memory is freed. Otherwise the driver would go on using the old pages for that
 * address. */
void pins_release(Pin *pin);

void pins_release_all(void);

/* Stops the use of all existing pins: after a fork, copy-on-write may replace a pinned page. */
void pins_note_fork(void);

#endif
