/* Runs a ready call that a thread has taken from the active list. */
#ifndef GEARS_DISPATCH_H
#define GEARS_DISPATCH_H

#include "scheduler/exec/iterate.h"
#include "scheduler/exec/run.h"
#include "scheduler/offload/admit.h"

/* It runs here, as a chain or a loop; or is launched on a device; or ends without running. Calls that become
 * ready are left in thread->local.ready. */
ALWAYS_INLINE void dispatch_call(Thread *thread, Call *call, Nesting nesting) {
    if (thread->worker) atomic_store_explicit(&thread->worker->running, call->finish, memory_order_relaxed);
    const bool needs_admission = UNLIKELY(admit_is_needed(call));
    if (needs_admission && !admit(thread, call)) return;
    if (needs_admission && call->has_extra && call_known_extra(call)->iterates)
        loop_run(thread, call);
    else
        run_chain(thread, call, nesting);
}

#endif
