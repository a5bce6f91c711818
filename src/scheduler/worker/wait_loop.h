/* What a worker does in gears_wait or a touch: it runs the waiter's descendants, and no other task (see
 * descendants.h).
 *
 * When none can run the thread blocks, and another takes the worker over, up to two threads for each worker.
 * Beyond that it keeps the worker and polls, unless other tasks would then not run: they are pinned to it, or
 * every worker is such an idle waiter, or a second has passed. */
#ifndef GEARS_WAIT_LOOP_H
#define GEARS_WAIT_LOOP_H

#include "scheduler/state/run_state.h"
#include "scheduler/worker/wait_state.h"

/* Returns when the wait is over, or the thread should block. In that case it may return
 * another thread's resumption, which the worker should go to. An external thread leaves as soon as it
 * idles. */
Call *wait_loop_run(Thread *thread, const Wait *wait);

#endif
