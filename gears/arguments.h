/* Checks the arguments of the standard gears, for both their CPU and their device forms. */
#ifndef GEARS_ARGUMENTS_H
#define GEARS_ARGUMENTS_H

#include "gears/element.h"
#include "gears_types.h"

/* Each gives NULL if nothing is wrong, or else a message that lasts until this thread's next call. */
const char *check_sort_arguments(const void *keys, size_t count, Element element, const void *values,
                                 size_t value_bytes, size_t value_size);
const char *check_scan_arguments(const void *from, size_t from_count, const void *to, size_t to_count,
                                 Element element);
const char *check_reduce_arguments(size_t result_count, gears_mode operation, Element element);

#endif
