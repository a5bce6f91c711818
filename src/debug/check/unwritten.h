/* Finding an `out` parameter of which a gear wrote nothing, without changing what it holds. Its data gear's
 * pages become a private mapping of a copy in a memory file. The kernel then copies any page that is written,
 * by a system call too, and says so in /proc/self/pagemap. Callers hold the records' lock. */
#ifndef GEARS_UNWRITTEN_H
#define GEARS_UNWRITTEN_H

#include "debug/check/records.h"

/* The guard is that of a body that is about to run, and the range is of its data gear. */
void unwritten_watch(Guard *guard, const Range *range);

/* False if in doubt. */
bool unwritten_is_all(const Guard *guard, const Range *range);

#endif
