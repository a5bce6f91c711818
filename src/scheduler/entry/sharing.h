/* Turns spawns into tasks, oldest first, and decides how many; see gears_spawn.h. */
#ifndef GEARS_SHARING_H
#define GEARS_SHARING_H

#include "scheduler/state/thread.h"

/* Whether every spawn must be a task, as for a trace. */
ALWAYS_INLINE bool sharing_is_total(void) {
    return runtime_takes_slow_path(SLOW_META | SLOW_ALWAYS_QUEUE | SLOW_OBSERVED | SLOW_SERIAL);
}

/* Shares what the other workers need, and lets spawns be quick if they need no more. */
void sharing_serve(Thread *thread);

/* Shares each spawn below `end` that can be. */
void sharing_up_to(Thread *thread, const char *end);

/* For the spawn at `looked_at`. If it fails, that spawn stays private. */
Failure *sharing_next(Thread *thread, const gears_argument *arguments);

/* Waits for a shared spawn, folds its reducers in, and marks it as taken. Gives its failure. */
Failure *sharing_await(Thread *thread, gears_spawn *spawn);

/* Shares all the running frame's spawns and waits for them, for gears_wait or before it is unwound. */
Failure *sharing_await_frame(Thread *thread);

/* For an exit, which may come from inside one of them: the recursive spawns are neither run nor waited for.
 */
void sharing_abandon_recursions(const Thread *thread);

/* Where the spawns of a frame or a function begin, given what `top` was as it began. */
ALWAYS_INLINE char *sharing_base(const Thread *thread, char *top) { return top ? top : thread->spawns.first; }

#endif
