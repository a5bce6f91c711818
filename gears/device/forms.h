/* The device forms of the standard gears, for the body of a __gpu(host) gear. A buffer may be empty, and is
 * aligned only to its element. Integer sums and products wrap. */
#ifndef GEARS_DEVICE_FORMS_H
#define GEARS_DEVICE_FORMS_H

#include "gears/element.h"
#include "gears_opencl.h"

#include <stdbool.h>

/* Stable. `value_size` is 4 or 8, with one value for each key; or 0 for keys alone. */
void device_form_sort(Element element, gears_opencl_region keys, gears_opencl_region values,
                      size_t value_size);

/* Running sums. `from` and `to` are as long as each other, and are the same or do not overlap. */
void device_form_scan(Element element, gears_opencl_region from, gears_opencl_region to, bool is_inclusive);

/* Writes the fold, which is the identity for no elements, to the one element of `result`. `operation` is
 * one of GEARS_REDUCE_*, and a bitwise one only for integers. */
void device_form_reduce(Element element, gears_opencl_region from, gears_opencl_region result,
                        gears_mode operation);

#endif
