/* Reduces an array to one element, on one thread. */
#ifndef GEARS_CPU_FOLD_H
#define GEARS_CPU_FOLD_H

#include "gears/element.h"
#include "gears_types.h"

/* Writes one element to `result`, which may lie in `from`. The order of the operations depends on `count`
 * alone. */
void fold(Element element, gears_mode operation, const void *from, size_t count, void *result);

#endif
