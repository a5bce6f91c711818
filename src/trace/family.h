/* The ends of a task's descendants, for the arrows of join, gears_wait and after.
 *
 * A family is open while its task may start more, and is counted by that task alone. Once it is closed and
 * its last member has left, it leaves its own parent in turn. A member leaves before the runtime counts it as
 * finished, so whoever the runtime lets go on finds every end here. */
#ifndef GEARS_TRACE_FAMILY_H
#define GEARS_TRACE_FAMILY_H

#include "context/gears_types.h"
#include "trace/crowd.h"

typedef struct Family Family;

/* An open family, as its task sees it. All zeros has no member yet. */
typedef struct Children {
    Family *family;
    uint64_t started;
} Children;

/* Gives the family that the new member must leave. */
Family *children_add(Children *children);

ALWAYS_INLINE bool children_are_many(const Children *children) { return children->started > MOST_SOURCES; }

/* For a member that will soon leave. Accepts NULL. */
void family_prefetch(const Family *family);

/* Moves the ends so far into `found`. */
void children_join(Children *children, Sources *found);

/* Ends a member of `parent`, which may be NULL: now, or when its children have left. Takes over `ends`. */
void children_close(Children *children, Family *parent, Sources *ends);

/* A family that stands in `parent` for one member, and whose ends can then be found by name for a while. */
Family *family_named(Family *parent, gears_task name);
void family_find_named(gears_task name, Sources *found);
void family_forget_names(void);

#endif
