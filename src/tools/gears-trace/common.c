#include "common.h"

#include "base/hash.h"
#include "base/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 16, MOST_ITEMS = 1 << 30 };

/* Not by exit, where a leak checker would report the memory that the unfinished step was using. */
void end_in_failure(void) {
    fflush(NULL);
    _Exit(EXIT_FAILURE);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("gears-trace: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    end_in_failure();
}

static void *checked(void *memory) {
    if (!memory) fail("out of memory");
    return memory;
}

void *allocate(size_t count, size_t size) { return checked(calloc(count ? count : 1, size)); }

/* The capacity is not stored: it is the next power of two. */
void *make_room(void *items, uint32_t count, size_t size) {
    if (items && (count < FIRST_ROOM || count & (count - 1))) return items;
    if (count >= MOST_ITEMS) fail("the trace has more than %d slices or arrows", MOST_ITEMS);
    return checked(realloc(items, (count ? 2 * (size_t)count : FIRST_ROOM) * size));
}

void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count) qsort(items, count, size, compare);
}

uint32_t *sorted_indices(uint32_t count, int (*compare)(const void *, const void *, void *), void *argument) {
    uint32_t *order = allocate(count, sizeof *order);
    for (uint32_t index = 0; index < count; index++) order[index] = index;
    qsort_r(order, count, sizeof *order, compare, argument);
    return order;
}

typedef struct Entry {
    char *key;
    size_t bytes;
} Entry;

static uint32_t *slot_for(const Dictionary *dictionary, const void *key, size_t bytes) {
    /* Most keys are a word or two, and every event has several. */
    uint64_t hash = 0, word;
    size_t at = 0;
    for (; at + sizeof word <= bytes; at += sizeof word)
        hash = scatter((hash >> 32) + hash + *(uint64_t *)memcpy(&word, (const char *)key + at, sizeof word));
    for (size_t index = scatter(hash_bytes(hash, (const char *)key + at, bytes - at)) >> 32;; index++) {
        uint32_t *slot = &dictionary->slots[index & (dictionary->slot_count - 1)];
        if (!*slot) return slot;
        const Entry *entry = &dictionary->entries.items[*slot - 1];
        if (entry->bytes == bytes && !memcmp(entry->key, key, bytes)) return slot;
    }
}

static void widen(Dictionary *dictionary) {
    free(dictionary->slots);
    dictionary->slot_count = dictionary->slot_count ? 2 * dictionary->slot_count : FIRST_ROOM;
    dictionary->slots = allocate(dictionary->slot_count, sizeof *dictionary->slots);
    for (uint32_t number = 0; number < dictionary->entries.count; number++) {
        const Entry *entry = &dictionary->entries.items[number];
        *slot_for(dictionary, entry->key, entry->bytes) = number + 1;
    }
}

uint32_t dictionary_number(Dictionary *dictionary, const void *key, size_t bytes) {
    if (2 * (size_t)dictionary->entries.count >= dictionary->slot_count) widen(dictionary);
    uint32_t *slot = slot_for(dictionary, key, bytes);
    if (!*slot) {
        *APPEND(dictionary->entries) = (Entry){memcpy(allocate(bytes + 1, 1), key, bytes), bytes};
        *slot = dictionary->entries.count;
    }
    return *slot - 1;
}

const char *dictionary_key(const Dictionary *dictionary, uint32_t number) {
    return dictionary->entries.items[number].key;
}

void dictionary_free(Dictionary *dictionary) {
    for (uint32_t number = 0; number < dictionary->entries.count; number++)
        free(dictionary->entries.items[number].key);
    free(dictionary->entries.items);
    free(dictionary->slots);
}

static Figure show(double value, double step, const char *const units[4]) {
    unsigned unit = 0;
    for (; value >= step && unit < 3; unit++) value /= step;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit ? 2 : 0, value, units[unit]);
    return figure;
}

Figure show_time(double nanoseconds) {
    return show(nanoseconds, 1000, (const char *[]){"ns", "us", "ms", "s"});
}
Figure show_bytes(double bytes) { return show(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB"}); }
double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }
