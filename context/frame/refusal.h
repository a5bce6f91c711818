/* When no new work may begin: memory has run out, or this process is a forked child that was left in the
 * middle of its parent's work. Whatever makes a task, a data gear or a hold asks first, so that what has
 * begun can always be finished. */
#ifndef GEARS_REFUSAL_H
#define GEARS_REFUSAL_H

#include "base/reserve.h"
#include "context/task/failure.h"

/* Set only as a child begins, when it has one thread. Its parent's locks may then be held for ever. */
extern HIDDEN bool refusal_is_unsafe_child;

ALWAYS_INLINE bool refusal_is_possible(void) { return UNLIKELY(reserve_is_low() | refusal_is_unsafe_child); }

Failure *refusal_find(const gears_site *site);

/* NULL if new work may begin. `site` may be NULL. */
ALWAYS_INLINE Failure *refusal_of_work(const gears_site *site) {
    return refusal_is_possible() ? refusal_find(site) : NULL;
}

/* For a call that needs no memory. */
ALWAYS_INLINE Failure *refusal_of_call(const gears_site *site) {
    return UNLIKELY(refusal_is_unsafe_child) ? refusal_find(site) : NULL;
}

/* For the end of a body that has failed, as each does in a stranded child. That child must not go on to its
 * parent's tasks, so it ends here. */
void refusal_end_if_unsafe_child(void);

#endif
