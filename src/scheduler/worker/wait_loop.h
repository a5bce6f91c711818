/* What a worker does in gears_wait: it runs the waiter's descendants, and no other task (see descendants.h).
 *
 * When none can run it blocks, and another thread takes the worker over. That is done freely up to two
 * threads for each worker. Beyond those it keeps the worker and polls, unless other tasks would otherwise not
 * run: they are pinned to it, or every worker is such an idle waiter, or a second has passed. */
#ifndef GEARS_WAIT_LOOP_H
#define GEARS_WAIT_LOOP_H

#include "scheduler/state/run_state.h"

/* Returns when the run's children have finished, or the thread had better block. In that case it may give
 * another thread's resumption, which the worker should go to. A borrowed worker never waits for a thread. */
Call *wait_loop_run(Thread *thread, Run *run);

#endif
