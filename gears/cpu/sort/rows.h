/* The arrays that a sort works on. A row is a key and, if there are values, its value. */
#ifndef GEARS_CPU_SORT_ROWS_H
#define GEARS_CPU_SORT_ROWS_H

#include "gears/cpu/simd.h"
#include "gears/element.h"

typedef struct Rows {
    char *keys, *values;
    size_t value_size; /* 0, 4 or 8 */
    Element element;
} Rows;

/* A key's ordinal is an unsigned number of its width that sorts as the key should. Both ends count. */
typedef struct OrdinalRange {
    uint64_t least, greatest;
} OrdinalRange;

static inline size_t row_size(Rows rows) { return element_size(rows.element) + rows.value_size; }

static inline Rows rows_from(Rows rows, size_t first) {
    rows.keys += first * element_size(rows.element);
    rows.values += first * rows.value_size;
    return rows;
}

/* So many keys, and so many values, each fill whole cache lines. */
static inline size_t padded_count(size_t count) { return block_count(count, 16) * 16; }

/* The memory for `count` rows like these. */
static inline size_t rows_bytes(Rows like, size_t count) { return padded_count(count) * row_size(like); }

static inline Rows rows_in(char *memory, Rows like, size_t count) {
    like.keys = memory;
    like.values = memory + padded_count(count) * element_size(like.element);
    return like;
}

static inline void rows_copy(Rows to, Rows from, size_t count) {
    memcpy(to.keys, from.keys, count * element_size(to.element));
    if (to.value_size) memcpy(to.values, from.values, count * to.value_size);
}

static inline void rows_stream(Rows to, Rows from, size_t count) {
    stream_bytes(to.keys, from.keys, count * element_size(to.element));
    stream_bytes(to.values, from.values, count * to.value_size);
}

/* How many bits it takes to write the number. */
static inline unsigned bit_width(uint64_t number) {
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

#endif
