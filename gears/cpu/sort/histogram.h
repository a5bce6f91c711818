/* Counts each distinct key, for inputs that have few: a hash table with linear probing. */
#ifndef GEARS_CPU_SORT_HISTOGRAM_H
#define GEARS_CPU_SORT_HISTOGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HISTOGRAM_BITS = 13,
    HISTOGRAM_SLOTS = 1 << HISTOGRAM_BITS,
    HISTOGRAM_LANES = 4,
    MOST_DISTINCT_KEYS = 1024
};

typedef struct HistogramEntry {
    uint64_t ordinal;
    size_t slot;
    size_t end; /* of its run in the sorted keys */
} HistogramEntry;

/* A free slot holds a key whose home is elsewhere, so one comparison finds a key that is at home. */
typedef struct Histogram {
    uint64_t keys[HISTOGRAM_SLOTS];
    size_t counts[HISTOGRAM_SLOTS][HISTOGRAM_LANES];
    bool is_used[HISTOGRAM_SLOTS];
    HistogramEntry list[MOST_DISTINCT_KEYS];
    size_t length;
    bool has_overflowed; /* and so the counts mean nothing */
} Histogram;

/* The factor is 2^64 over the golden ratio. */
static inline size_t histogram_home(uint64_t key) {
    return key * 0x9e3779b97f4a7c15 >> (64 - HISTOGRAM_BITS);
}

void histogram_clear(Histogram *histogram);

/* The key's slot, which is new if need be. If there is no room, the histogram has overflowed. */
size_t histogram_find(Histogram *histogram, uint64_t key, uint64_t ordinal);

void histogram_add(Histogram *total, const Histogram *part);

/* Puts the list in order, and fills in its ends. */
void histogram_finish(Histogram *histogram);

#endif
