/* Refuses new work when memory has run out, or in an unsafe child: a process forked while its parent was
 * using the runtime. Whatever makes a task, a data gear or a hold checks first, so that work that has begun
 * can always finish. */
#ifndef GEARS_REFUSAL_H
#define GEARS_REFUSAL_H

#include "base/reserve.h"
#include "context/task/failure.h"

/* Set only right after a fork, while the child has one thread. Its parent's locks may be held for ever. */
extern HIDDEN bool refusal_is_unsafe_child;

ALWAYS_INLINE bool refusal_is_possible(void) { return UNLIKELY(reserve_is_low() | refusal_is_unsafe_child); }

Failure *refusal_find(const gears_site *site);

/* NULL if new work may begin. `site` may be NULL. */
ALWAYS_INLINE Failure *refusal_of_work(const gears_site *site) {
    return refusal_is_possible() ? refusal_find(site) : NULL;
}

/* For an API call that needs no memory. */
ALWAYS_INLINE Failure *refusal_of_call(const gears_site *site) {
    return UNLIKELY(refusal_is_unsafe_child) ? refusal_find(site) : NULL;
}

/* Called after a body has failed, as every body does in an unsafe child. That child must not go on to run its
 * parent's tasks, so it exits here. */
void refusal_end_if_unsafe_child(void);

#endif
