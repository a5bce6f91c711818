/* Pins a data gear's own memory, once it has gone through staging often enough to repay that. NVIDIA's driver
 * pins what a buffer is made over, and then moves it at the bus's speed with no copy on the host. */
#ifndef GEARS_DEVICE_PINS_H
#define GEARS_DEVICE_PINS_H

#include "device/cl/opencl_context.h"

/* All zeros is not pinned. */
typedef struct Pin {
    _Atomic(cl_mem) memory;
    const OpenclContext *cl;
    size_t bytes, staged_bytes;
    unsigned forks; /* how many there had been */
    struct Pin *next, **link;
} Pin;

/* For the device thread, before it moves `moved` of these bytes: whether they are pinned for the device. */
bool pins_cover(Pin *pin, const OpenclContext *cl, char *host, size_t bytes, size_t moved);

/* For any thread, before the memory is freed: the driver would go on using its pages for that address. */
void pins_release(Pin *pin);

void pins_release_all(void);

/* After a fork, the parent's next write may move a page from under its pin. */
void pins_note_fork(void);

#endif
