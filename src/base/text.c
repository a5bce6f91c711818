#include "base/text.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add_from(text, format, arguments);
    va_end(arguments);
}

void text_add_from(Text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    size_t added = length < 0 ? 0 : (size_t)length;
    if (text->length + added >= text->capacity && text->is_fixed) {
        added = text->capacity - text->length - 1;
    } else if (text->length + added >= text->capacity) {
        text->capacity = 2 * (text->length + added + 1);
        text->letters = memory_resize(text->letters, text->capacity);
    }
    vsnprintf(text->letters + text->length, added + 1, format, arguments);
    text->length += added;
    text->letters[text->length] = '\0';
}

void text_print(const Text *text) {
    for (size_t done = 0; done < text->length;) {
        const ssize_t written = write(STDERR_FILENO, text->letters + done, text->length - done);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return;
        done += (size_t)written;
    }
}
