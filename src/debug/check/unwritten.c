#include "debug/check/unwritten.h"

#include "base/numbers.h"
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

static size_t element_size(const gears_parameter *parameter) {
    return parameter->type.size ? parameter->type.size : 1;
}

/* Among many elements, four bytes would match by chance; so they count only at either end of the span. */
static bool looks_left(const Data *data, Span span, size_t at, size_t size) {
    const size_t to_end = span.offset + span.bytes - at, from_start = at + size - span.offset;
    if (!matches(data, at, size)) return false;
    if (size >= SURE_BYTES || (size >= LIKELY_BYTES && (to_end == size || from_start == size))) return true;
    return (to_end >= SURE_BYTES && matches(data, at, SURE_BYTES)) ||
           (from_start >= SURE_BYTES && matches(data, at + size - SURE_BYTES, SURE_BYTES));
}

Unwritten unwritten_find(const Range *range, const gears_gear *gear, const gears_parameter *parameter) {
    const size_t size = element_size(parameter);
    const Span all = {range->offset, range->bytes / size * size};
    size_t first = all.offset, end = first + all.bytes;
    while (first < end && !looks_left(range->data, all, first, size)) first += size;
    while (end > first && !looks_left(range->data, all, end - size, size)) end -= size;
    return (Unwritten){{first, end - first}, first, gear, parameter};
}

static size_t element_at(const Unwritten *unwritten, size_t offset) {
    return offset - (offset - unwritten->span.offset) % element_size(unwritten->parameter);
}

Span unwritten_within(Unwritten *unwritten, const Range *range) {
    const Span span = unwritten->span;
    if (!span.bytes) return span;
    const size_t size = element_size(unwritten->parameter), range_end = range->offset + range->bytes;
    const size_t end = smaller(span.offset + span.bytes, range_end);
    const bool goes_on = range->offset <= unwritten->written_to;
    size_t at = goes_on ? unwritten->written_to : element_at(unwritten, range->offset);
    while (at < end && !looks_left(range->data, span, at, size)) at += size;
    if (goes_on) unwritten->written_to = at;
    return at < end ? (Span){at, end - at} : (Span){0};
}

bool unwritten_has(const Unwritten *unwritten, const Data *data, size_t offset) {
    const Span span = unwritten->span;
    if (offset - span.offset >= span.bytes) return false;
    const size_t size = element_size(unwritten->parameter), first = element_at(unwritten, offset);
    if (size >= LIKELY_BYTES) return looks_left(data, span, first, size);
    /* The small elements on either side of a run may have been written, and match by chance. */
    return first - span.offset >= LIKELY_BYTES && first + size + LIKELY_BYTES <= span.offset + span.bytes &&
           matches(data, first - LIKELY_BYTES, size + SURE_BYTES);
}
