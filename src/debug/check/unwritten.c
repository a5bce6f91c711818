#include "debug/check/unwritten.h"

#include "debug/system/pages.h"

#include <string.h>

enum { SURE_BYTES = 8, LIKELY_BYTES = 4 };

/* No part of it is a likely number, character or bool. */
static const unsigned char pattern[SURE_BYTES] = {0x9B, 0xD7, 0xC5, 0xA7, 0x8D, 0xF5, 0xE3, 0xB1};

static bool is_lone_and_small(const Range *range) {
    return range->data->bytes < LIKELY_BYTES && range->bytes == range->data->bytes &&
           range->data->storage == STORAGE_PAGES;
}

/* The bytes are compared too, since a page that is swapped out is not resident either. */
static bool is_untouched(const Data *data) {
    unsigned char is_resident = 1;
    return !mincore(data->memory, 1, &is_resident) && !(is_resident & 1) &&
           !memcmp(data->memory, (char[LIKELY_BYTES]){0}, data->bytes);
}

void unwritten_fill(const Range *range) {
    if (is_lone_and_small(range) && !madvise(range->data->memory, 1, MADV_DONTNEED)) return;
    unsigned char *memory = (unsigned char *)range->data->memory;
    for (size_t at = range->offset, end = at + range->bytes; at < end;) {
        const bool is_word = at % SURE_BYTES == 0 && end - at >= SURE_BYTES;
        if (is_word)
            memcpy(memory + at, pattern, SURE_BYTES);
        else
            memory[at] = pattern[at % SURE_BYTES];
        at += is_word ? SURE_BYTES : 1;
    }
}

static bool matches(const Data *data, size_t first, size_t bytes) {
    const unsigned char *memory = (const unsigned char *)data->memory;
    for (size_t at = first; at < first + bytes; at++)
        if (memory[at] != pattern[at % SURE_BYTES]) return false;
    return true;
}

bool unwritten_is_all(const Range *range, const gears_type *type) {
    if (is_lone_and_small(range) && is_untouched(range->data)) return true;
    return (range->bytes >= LIKELY_BYTES || type->kind == GEARS_KIND_BOOL) &&
           matches(range->data, range->offset, range->bytes);
}
