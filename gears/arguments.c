#include "gears/arguments.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

__attribute__((format(printf, 1, 2))) static const char *message_of(const char *format, ...) {
    static _Thread_local char message[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return message;
}

static bool overlap(const void *first, size_t first_bytes, const void *second, size_t second_bytes) {
    return (uintptr_t)first < (uintptr_t)second + second_bytes &&
           (uintptr_t)second < (uintptr_t)first + first_bytes;
}

const char *check_sort_arguments(const void *keys, size_t count, Element element, const void *values,
                                 size_t value_bytes, size_t value_size) {
    if (value_size != 4 && value_size != 8)
        return message_of("a value must have 4 or 8 bytes, not %zu", value_size);
    if (value_bytes % value_size)
        return message_of("%zu bytes are not a whole number of %zu-byte values", value_bytes, value_size);
    if (value_bytes / value_size != count)
        return message_of("there are %zu keys but %zu values", count, value_bytes / value_size);
    return overlap(keys, count * element_size(element), values, value_bytes)
               ? "the keys and the values overlap"
               : NULL;
}

const char *check_scan_arguments(const void *from, size_t from_count, const void *to, size_t to_count,
                                 Element element) {
    if (from_count != to_count)
        return message_of("'from' has %zu elements but 'to' has %zu", from_count, to_count);
    const size_t bytes = from_count * element_size(element);
    return from != to && overlap(from, bytes, to, bytes) ? "'from' and 'to' overlap but are not the same"
                                                         : NULL;
}

const char *check_reduce_arguments(size_t result_count, gears_mode operation, Element element) {
    if (operation < GEARS_REDUCE_ADD || operation > GEARS_REDUCE_MAX)
        return message_of("the operation must be one of GEARS_REDUCE_*, not %d", (int)operation);
    if (element_is_floating(element) && operation >= GEARS_REDUCE_AND && operation <= GEARS_REDUCE_XOR)
        return "floats have no bitwise operations";
    return result_count == 1 ? NULL : message_of("'result' must have 1 element, not %zu", result_count);
}
