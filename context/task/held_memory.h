/* For the throttle: the data gears whose maker has released them, but which a starter's tasks still need. It
 * lasts until the starter's Task has finished and all of them are free. Thread-safe. */
#ifndef GEARS_HELD_MEMORY_H
#define GEARS_HELD_MEMORY_H

#include "base/memory.h"

#include <stdatomic.h>
#include <stdint.h>

enum { HELD_SMALLEST_BYTES = 512 }; /* smaller data gears are limited by their number */
enum { HELD_FIRST_LIMIT = 32 << 20 };

typedef struct HeldMemory {
    atomic_long bytes, limit;
    atomic_long references; /* one for each data gear, and one for the Task */
    atomic_uint raises;     /* of the limit */
    /* These are the starter's alone. */
    const void *producer;
    uint64_t no_trim_until; /* ticks */
} HeldMemory;

static inline void held_memory_remove(HeldMemory *held, size_t bytes) {
    held->bytes -= (long)bytes;
    if (!--held->references) memory_free(held);
}

#endif
