/* Admission: the steps between a ready call and its body. They are commute turns, cancellation, placement on
 * the host or the device, and the meta gear. */
#ifndef GEARS_ADMIT_H
#define GEARS_ADMIT_H

#include "scheduler/state/thread.h"

/* A call that has only waited for keys, for `after` or for a join needs nothing more. */
ALWAYS_INLINE bool admit_has_to_see(const CallExtra *extra) {
    return extra->place || extra->iterates || extra->role || extra->failure;
}

ALWAYS_INLINE bool admit_is_needed(const Call *call) {
    return (call->has_extra && admit_has_to_see(call_known_extra(call))) || call->flags & CALL_NEEDS_TURNS ||
           (call->gear->kernel && call->gear->kernel->host) || data_any_irregular() ||
           runtime_takes_slow_path(SLOW_META | SLOW_SERIAL);
}

/* Returns whether the body should run on this thread now. Otherwise the call has been dealt with. */
bool admit(Thread *thread, Call *call);

/* On the device's thread: launches the ready GEARS_ANY calls that belong there, so that a chain of them needs
 * no worker, and starts the fetches of those that need the host. */
void admit_followers(Thread *thread);

#endif
