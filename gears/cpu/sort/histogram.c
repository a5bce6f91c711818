#include "gears/cpu/sort/histogram.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROBES = 16 }; /* so keys that collide cannot make it slow */

void histogram_clear(Histogram *histogram) {
    memset(histogram->keys, 0, sizeof histogram->keys);
    histogram->keys[histogram_home(0)] = 1;
    memset(histogram->is_used, 0, sizeof histogram->is_used);
    histogram->length = 0;
    histogram->has_overflowed = false;
}

static size_t overflow(Histogram *histogram) {
    histogram->has_overflowed = true;
    return 0;
}

size_t histogram_find(Histogram *histogram, uint64_t key, uint64_t ordinal) {
    size_t slot = histogram_home(key);
    for (size_t probes = 0; histogram->is_used[slot]; slot = (slot + 1) % HISTOGRAM_SLOTS) {
        if (histogram->keys[slot] == key) return slot;
        if (++probes == MOST_PROBES) return overflow(histogram);
    }
    if (histogram->length == MOST_DISTINCT_KEYS) return overflow(histogram);
    histogram->is_used[slot] = true;
    histogram->keys[slot] = key;
    memset(histogram->counts[slot], 0, sizeof histogram->counts[slot]);
    histogram->list[histogram->length++] = (HistogramEntry){.ordinal = ordinal, .slot = slot};
    return slot;
}

static size_t count_at(const Histogram *histogram, size_t slot) {
    size_t count = 0;
    for (size_t lane = 0; lane < HISTOGRAM_LANES; lane++) count += histogram->counts[slot][lane];
    return count;
}

void histogram_add(Histogram *total, const Histogram *part) {
    total->has_overflowed |= part->has_overflowed;
    for (const HistogramEntry *item = part->list; item < part->list + part->length; item++) {
        const size_t slot = histogram_find(total, part->keys[item->slot], item->ordinal);
        total->counts[slot][0] += count_at(part, item->slot);
    }
}

static int compare_ordinals(const void *first, const void *second) {
    const HistogramEntry *a = first, *b = second;
    return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

void histogram_finish(Histogram *histogram) {
    qsort(histogram->list, histogram->length, sizeof *histogram->list, compare_ordinals);
    for (size_t i = 0, end = 0; i < histogram->length; i++)
        histogram->list[i].end = end += count_at(histogram, histogram->list[i].slot);
}
