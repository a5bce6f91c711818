/* A thread pool that copies between pageable and pinned memory, since one thread reaches only a fraction of
 * the bus's speed. Only the device thread may call. */
#ifndef GEARS_DEVICE_COPY_THREADS_H
#define GEARS_DEVICE_COPY_THREADS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* All zeros is a finished copy. */
typedef struct HostCopy {
    char *to;
    const char *from;
    size_t bytes;
    size_t run, to_pitch, from_pitch; /* if `run` is not 0, the bytes lie in runs, so far apart */
    bool bypasses_cache;
    struct HostCopy *next;
    size_t taken;
    atomic_size_t left;
} HostCopy;

/* The caller sets the members before `next`. A small copy is made at once by the caller, with a lower limit
 * if the caller `is_busy` with other work. */
void copy_threads_begin(HostCopy *copy, bool is_busy);

/* Acquire: pairs with the release in copy_piece. */
static inline bool host_copy_is_done(const HostCopy *copy) {
    return !atomic_load_explicit(&copy->left, memory_order_acquire);
}

/* Copies one piece, if any is waiting, and says whether it did. So copies finish even with no thread. */
bool copy_threads_help(void);

/* No copy may be unfinished. */
void copy_threads_stop(void);

#endif
