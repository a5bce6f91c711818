/* Pointers that the running gear or thread stores, which may become links (see links.h). */
#ifndef GEARS_STORES_H
#define GEARS_STORES_H

#include "context/data/links.h"
#include "context/frame/frame.h"

/* Makes links of the pointers in these bytes, which have none. */
void stores_link(Local *local, const void *memory, size_t bytes);

/* The same for the LINK leases of a gear's values. Returns whether there were any. */
bool stores_link_values(Local *local, const gears_lease *leases, const void *values);

/* Ends links that were cut, but only as the running gear does, since it may have read their pointers. */
void stores_retire(Local *local, TreapNode *cut);

#endif
