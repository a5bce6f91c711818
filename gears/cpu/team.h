/* A team is an iterated gear with one index, or member, for each worker. Members take numbered pieces of work
 * from a shared counter. So each can keep scratch memory of its own, and a piece that has been taken is
 * always running, which makes it safe to wait for. */
#ifndef GEARS_CPU_TEAM_H
#define GEARS_CPU_TEAM_H

#include "gears.h"
#include "gears/blocks.h"

static inline size_t team_size(size_t pieces) {
    const size_t size = least_of((size_t)gears_worker_count(), pieces);
    return size ? size : 1;
}

/* `*taken` starts at 0. The number publishes nothing. */
static inline size_t team_take(size_t *taken) { return __atomic_fetch_add(taken, 1, __ATOMIC_RELAXED); }

#endif
