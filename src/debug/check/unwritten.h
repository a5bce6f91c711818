/* Finding an `out` parameter of which a gear wrote nothing. It is filled with a pattern beforehand,
 * and searched for it afterwards. A few bytes may match by chance, so a match needs four or eight. A smaller
 * data gear has its page discarded instead, and mincore tells whether the gear has touched it. */
#ifndef GEARS_UNWRITTEN_H
#define GEARS_UNWRITTEN_H

#include "context/frame/frame.h"

void unwritten_fill(const Range *range);
bool unwritten_is_all(const Range *range, const gears_type *type);

#endif
