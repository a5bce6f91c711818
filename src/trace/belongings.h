/* What a thread keeps for its work on histories and families. Only that thread touches it. */
#ifndef GEARS_TRACE_BELONGINGS_H
#define GEARS_TRACE_BELONGINGS_H

#include "base/pool.h"

enum { DROPS_DELAYED = 16, CROWDED_KNOWN = 16 };

typedef struct ThreadState {
    unsigned number; /* of its recorder */
    unsigned next_drop;
    struct History *dropped[DROPS_DELAYED];
    const struct History *crowded[CROWDED_KNOWN]; /* only compared: they may be gone */
    PoolCache pools;
} ThreadState;

/* The calling thread's, which are in its recorder. */
ThreadState *own_thread_state(void);

#endif
