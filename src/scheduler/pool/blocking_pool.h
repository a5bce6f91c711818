/* GEARS_BLOCKING: threads apart from the workers, started as they are needed and then reused. */
#ifndef GEARS_BLOCKING_POOL_H
#define GEARS_BLOCKING_POOL_H

#include "scheduler/state/thread.h"

/* A call that no thread can be found for goes to the workers, failed. */
void blocking_pool_submit(Call *call);

/* A thread in gears_wait does not count against the limit, since it may wait for a blocking gear. */
void blocking_pool_count_waiter(int change);

/* In the child of a fork, when no blocking gear was unfinished. */
void blocking_pool_forget(void);

void blocking_pool_stop(void);

#endif
