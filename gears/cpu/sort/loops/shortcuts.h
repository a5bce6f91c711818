/* The loops for keys that are in order already, or in reverse, or that have few different values. */
#ifndef GEARS_CPU_SORT_SHORTCUTS_H
#define GEARS_CPU_SORT_SHORTCUTS_H

#include "gears/cpu/sort/loops/counting.h"

static uint64_t ordinal_at(Rows rows, size_t at) {
    return ordinal_of(encoding_of(rows.element), keys_of(rows)[at]);
}

INLINED void find_steps_body(Rows rows, size_t count, unsigned *steps) {
    const Encoding encoding = encoding_of(rows.element);
    Key up = 0, level = 0, down = 0;
    for (size_t i = 1; i < count; i++) {
        const Key before = ordinal_of(encoding, keys_of(rows)[i - 1]),
                  after = ordinal_of(encoding, keys_of(rows)[i]);
        up |= -(Key)(before < after);
        level |= -(Key)(before == after);
        down |= -(Key)(before > after);
    }
    *steps = (unsigned)((up & STEP_UP) | (level & STEP_LEVEL) | (down & STEP_DOWN));
}
DISPATCHED(find_steps, (Rows rows, size_t count, unsigned *steps), (rows, count, steps))

/* The two do not overlap. */
INLINED void swap_items(size_t size, char *restrict low, char *restrict high, size_t count) {
    char held[sizeof(uint64_t)];
    for (size_t i = 0; i < count; i++) {
        memcpy(held, low + i * size, size);
        memcpy(low + i * size, high + (count - 1 - i) * size, size);
        memcpy(high + (count - 1 - i) * size, held, size);
    }
}

static void swap_reversed(Rows low, Rows high, size_t count) {
    swap_items(sizeof(Key), low.keys, high.keys, count);
    WITH_VALUE_SIZE(low.value_size, swap_items, low.values, high.values, count);
}

/* Neighbours count in different lanes, so that a run of one key does not wait for each store in turn. */
INLINED void histogram_group(size_t size, size_t first, const Key *keys, Encoding encoding,
                             Histogram *histogram) {
    size_t slots[GROUP];
    FOR_EACH_IN_GROUP(i, size) {
        const Key key = keys[first + i];
        slots[i] = histogram_home(key);
        if (__builtin_expect(histogram->keys[slots[i]] != key, 0))
            slots[i] = histogram_find(histogram, key, ordinal_of(encoding, key));
    }
    FOR_EACH_IN_GROUP(i, size) histogram->counts[slots[i]][i % HISTOGRAM_LANES]++;
}

enum { HISTOGRAM_BATCH = 256, MOST_COMPARED = 32 / sizeof(Key) };

INLINED Key count_matches(const Key *batch, Key key) {
    typedef Key Lanes __attribute__((vector_size(16)));
    enum { WIDTH = sizeof(Lanes) / sizeof(Key) };
    Lanes sums = {0}, pair[2];
    UNROLLED for (size_t at = 0; at < HISTOGRAM_BATCH; at += 2 * (size_t)WIDTH) {
        memcpy(&pair[0], batch + at, sizeof *pair);
        memcpy(&pair[1], batch + at + WIDTH, sizeof *pair);
        sums -= (Lanes)((pair[0] == key) + (pair[1] == key));
    }
    Key sum = 0;
    for (size_t lane = 0; lane < WIDTH; lane++) sum += sums[lane];
    return sum;
}

/* For very few keys, comparing vectors with each beats hashing. False if the batch has any other key. */
INLINED bool histogram_known(const Key *batch, Histogram *histogram) {
    Key matches[MOST_COMPARED], total = 0;
    for (size_t known = 0; known < histogram->length; known++)
        total += matches[known] = count_matches(batch, (Key)histogram->keys[histogram->list[known].slot]);
    if (total != HISTOGRAM_BATCH) return false;
    for (size_t known = 0; known < histogram->length; known++)
        histogram->counts[histogram->list[known].slot][0] += matches[known];
    return true;
}

INLINED void histogram_keys_body(Rows rows, size_t count, Histogram *histogram) {
    for (size_t at = 0; at < count && !histogram->has_overflowed; at += HISTOGRAM_BATCH) {
        const Key *batch = keys_of(rows) + at;
        const size_t length = least_of(HISTOGRAM_BATCH, count - at);
        if (at + 3 * (size_t)HISTOGRAM_BATCH <= count)
            prefetch(batch + 2 * (size_t)HISTOGRAM_BATCH, HISTOGRAM_BATCH * sizeof(Key));
        if (length == HISTOGRAM_BATCH && histogram->length <= MOST_COMPARED &&
            histogram_known(batch, histogram))
            continue;
        IN_GROUPS(length, histogram_group, batch, encoding_of(rows.element), histogram);
    }
}
DISPATCHED(histogram_keys, (Rows rows, size_t count, Histogram *histogram), (rows, count, histogram))

static void fill(Rows rows, size_t count, uint64_t ordinal) {
    Key line[LINE_KEYS], *to = keys_of(rows), *const end = to + count;
    for (size_t i = 0; i < LINE_KEYS; i++) line[i] = key_of(encoding_of(rows.element), (Key)ordinal);
    while (to < end && (uintptr_t)to % LINE_BYTES) *to++ = *line;
    for (; (size_t)(end - to) >= LINE_KEYS; to += LINE_KEYS) stream_line(to, line);
    while (to < end) *to++ = *line;
    end_streaming();
}

#endif
