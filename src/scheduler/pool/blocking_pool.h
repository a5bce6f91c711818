/* The threads for GEARS_BLOCKING gears. They are not workers; they are started on demand and reused. */
#ifndef GEARS_BLOCKING_POOL_H
#define GEARS_BLOCKING_POOL_H

#include "scheduler/state/thread.h"

/* If there is no thread for the call, it fails, and a worker ends it. */
void blocking_pool_submit(Call *call);

/* A thread in gears_wait does not count against the limit, since it may wait for a blocking gear. */
void blocking_pool_count_waiter(int change);

/* In the child of a fork, when no blocking gear was unfinished. */
void blocking_pool_forget(void);

void blocking_pool_stop(void);

#endif
