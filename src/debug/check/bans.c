#include "debug/check/bans.h"

#include "base/hash.h"
#include "base/numbers.h"

static uintptr_t start_of(const CheckedData *checked) { return (uintptr_t)checked->data->memory; }
static Span all_of(const CheckedData *checked) { return (Span){0, checked->data->bytes}; }

Span bans_span_in(const CheckedData *checked, Pages pages) {
    if (pages.first >= pages.end) return (Span){0};
    const size_t first = pages.first - start_of(checked), end = pages.end - start_of(checked),
                 bytes = checked->data->bytes;
    return (Span){first, first >= bytes ? 0 : smaller(end, bytes) - first};
}

Pages bans_pages_around(const CheckedData *checked, Span span) {
    const uintptr_t first = start_of(checked) + span.offset;
    return pages_common(pages_around(first, first + span.bytes), checked->pages);
}

/* The unused rest of the last page counts as part of the data gear. */
static Pages pages_filled_by(const CheckedData *checked, Span span) {
    const uintptr_t first = start_of(checked) + span.offset, end = first + span.bytes;
    const bool is_last = span.offset + span.bytes == checked->data->bytes;
    return pages_common(pages_within(first, is_last ? page_up(end) : end), checked->pages);
}

static void protect_set(const CheckedData *checked, const RangeSet *set, Pages pages, int protection) {
    for (Span rest = bans_span_in(checked, pages), part; range_set_next_part(set, &rest, &part);)
        pages_protect(pages_filled_by(checked, part), protection);
}

void bans_protect(const Guard *guard, Pages pages) {
    protect_set(guard->checked, &guard->no_write, pages, PROT_READ);
    protect_set(guard->checked, &guard->no_touch, pages, PROT_NONE);
}

uint64_t bans_hash(const Guard *guard) {
    const CheckedData *checked = guard->checked;
    const char *memory = checked->data->memory;
    uint64_t hash = HASH_START;
    for (Span rest = all_of(checked), part; range_set_next_part(&guard->no_write, &rest, &part);) {
        const Span filled = bans_span_in(checked, pages_filled_by(checked, part));
        const size_t end = part.offset + part.bytes, after = filled.offset + filled.bytes;
        hash = hash_bytes(hash, memory + part.offset, (filled.bytes ? filled.offset : end) - part.offset);
        if (filled.bytes) hash = hash_bytes(hash, memory + after, end - after);
    }
    return hash;
}

size_t bans_count_ranges(const Guard *guard) {
    size_t count = 0;
    for (Span rest = all_of(guard->checked), part; range_set_next_part(&guard->no_write, &rest, &part);)
        count++;
    return count;
}
