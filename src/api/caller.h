/* The thread that has called the API. */
#ifndef GEARS_CALLER_H
#define GEARS_CALLER_H

#include "scheduler/state/thread.h"

/* For an API call that may take the runtime's locks outside any task: counts the thread, so that a fork knows
 * of it. */
ALWAYS_INLINE Thread *caller(void) {
    Thread *thread = thread_current();
    if (UNLIKELY(!thread->local.frame->context.gear && !thread->is_caller)) thread_count_caller(thread);
    return thread;
}

#endif
