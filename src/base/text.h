/* A string builder with printf formats. It grows as needed, or truncates in a fixed array. */
#ifndef GEARS_TEXT_H
#define GEARS_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* All zeros is empty, and grows in memory of the runtime's own. After the first text_add, `letters` is a
 * string, which goes to memory_free. */
typedef struct Text {
    char *letters;
    size_t length, capacity;
    bool is_fixed;
} Text;

/* One in the caller's array, which takes no lock and no memory. What does not fit is cut off. */
#define TEXT_IN(array) ((Text){.letters = (array), .capacity = sizeof(array), .is_fixed = true})

__attribute__((format(printf, 2, 3))) void text_add(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_add_from(Text *text, const char *format, va_list arguments);

/* Writes it to standard error, past stdio. */
void text_print(const Text *text);

#endif
