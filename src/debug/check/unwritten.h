/* Finding the parts of an `out` parameter that a gear did not write. It is filled with a pattern beforehand,
 * and searched for it afterwards. A few bytes may match by chance, so a match needs four or eight. A smaller
 * data gear has its page discarded instead, and mincore tells whether the gear has touched it. */
#ifndef GEARS_UNWRITTEN_H
#define GEARS_UNWRITTEN_H

#include "context/frame/frame.h"

/* From the first element that a gear left unwritten to the last. */
typedef struct Unwritten {
    Span span;
    size_t written_to; /* the elements before this offset have been written since */
    const gears_gear *gear;
    const gears_parameter *parameter;
} Unwritten;

void unwritten_fill(const Range *range);
bool unwritten_is_all(const Range *range, const gears_type *type);
Unwritten unwritten_find(const Range *range, const gears_gear *gear, const gears_parameter *parameter);

/* The part in this range that may still be unwritten. */
Span unwritten_within(Unwritten *unwritten, const Range *range);

/* Whether the element with this byte still is. */
bool unwritten_has(const Unwritten *unwritten, const Data *data, size_t offset);

#endif
