/* Finds the buckets of keys, as buckets.h lays them out. */
#ifndef GEARS_CPU_SORT_CLASSIFY_H
#define GEARS_CPU_SORT_CLASSIFY_H

#include "gears/cpu/sort/loops/encoding.h"

INLINED Key least_key(Key a, Key b) { return a < b ? a : b; }

/* A float's bits grow with the logarithm of its value. A long distance is first scaled down to fit a signed
 * integer, which converts quickly; a short one stays exact. */
INLINED uint32_t logarithm_of(Key distance) {
    enum { EXACT = 1 << 16, BITS_OF_ONE = 127 << 23 };
    const float value = (float)(SignedKey)(least_key(distance, (distance >> 2) + EXACT) + 1);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits - BITS_OF_ONE;
}

INLINED void find_positions_body(Rows rows, size_t count, const Buckets *buckets,
                                 uint32_t *restrict positions) {
    const Encoding encoding = encoding_of(rows.element);
    const unsigned shift = buckets->shift, stretch = buckets->stretch;
    const Key origin = (Key)buckets->origin, top = ((Key)1 << (POSITION_BITS - stretch)) - 1;
    const uint32_t middle = 1 << (POSITION_BITS - 1);
    if (buckets->shape == SHAPE_LINEAR)
        for (size_t i = 0; i < count; i++) {
            const Key ordinal = ordinal_of(encoding, keys_of(rows)[i]),
                      height = ordinal - least_key(ordinal, origin);
            positions[i] = (uint32_t)least_key(height >> shift, top) << stretch;
        }
    else
        for (size_t i = 0; i < count; i++) {
            const Key ordinal = ordinal_of(encoding, keys_of(rows)[i]), below = -(Key)(ordinal < origin);
            positions[i] = middle + (logarithm_of(((ordinal - origin) ^ below) - below) ^ (uint32_t)below);
        }
}
DISPATCHED(find_positions, (Rows rows, size_t count, const Buckets *buckets, uint32_t *positions),
           (rows, count, buckets, positions))

INLINED void find_even_buckets(Rows rows, size_t count, const Buckets *buckets, uint32_t *restrict found) {
    const Encoding encoding = encoding_of(rows.element);
    const Key origin = (Key)buckets->origin, inner = (Key)buckets->count - 2;
    const unsigned shift = buckets->shift;
    for (size_t i = 0; i < count; i++) {
        const Key ordinal = ordinal_of(encoding, keys_of(rows)[i]);
        found[i] =
            (uint32_t)((least_key((ordinal - origin) >> shift, inner) + 1) & -(Key)(ordinal >= origin));
    }
}

/* Estimates how many of the sampled keys are below each position. */
INLINED void positions_to_buckets(uint32_t *restrict found, size_t count, const Buckets *buckets) {
    const unsigned coarseness = SAMPLE_BITS - buckets->bits;
    for (size_t i = 0; i < count; i++) {
        const uint32_t cell = buckets->cells[(int)(found[i] >> FRACTION_BITS)];
        const uint32_t fraction = found[i] & ((1 << FRACTION_BITS) - 1);
        found[i] = (cell / CELL_BEFORE + (cell % CELL_BEFORE * fraction >> FRACTION_BITS)) >> coarseness;
    }
}

INLINED void find_buckets_body(Rows rows, size_t count, const Buckets *buckets, uint32_t *found) {
    if (buckets->shape == SHAPE_EVEN) {
        find_even_buckets(rows, count, buckets, found);
        return;
    }
    find_positions(rows, count, buckets, found);
    positions_to_buckets(found, count, buckets);
}
DISPATCHED(find_buckets, (Rows rows, size_t count, const Buckets *buckets, uint32_t *found),
           (rows, count, buckets, found))

#endif
