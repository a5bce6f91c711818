/* The last users of each part of each data gear, from which the data arrows come.
 *
 * The runtime starts a gear only after all the earlier ones that it conflicts with. So replaying the uses in
 * the order in which their slices began finds the same conflicts, however the gears were nested or queued. */
#ifndef GEARS_TRACE_HISTORY_H
#define GEARS_TRACE_HISTORY_H

#include "lineage.h"

typedef struct History History;

History *history_new(Lineage *lineage);
void history_free(History *history);

/* Adds to `found` the users that this use of a slice's depends on, and records it. */
void history_use(History *history, const Fact *use, Sources *found);

#endif
