/* The mapping from keys to buckets in a long sort. It is monotone in the key's ordinal (rows.h). */
#ifndef GEARS_CPU_SORT_BUCKETS_H
#define GEARS_CPU_SORT_BUCKETS_H

#include "gears/cpu/sort/sample.h"

enum { MOST_BUCKET_BITS = SAMPLE_BITS, MOST_BUCKETS = (1 << MOST_BUCKET_BITS) + 2 };
enum { CELL_BITS = 12, FRACTION_BITS = 18, POSITION_BITS = CELL_BITS + FRACTION_BITS };

/* SHAPE_EVEN is the quickest. Bucket 0 has the ordinals below `origin`, the next ones have 2^shift ordinals
 * each, and the last has all that are left.
 *
 * The others suit uneven keys. They put an ordinal on a scale, which is cut into cells, and give each cell as
 * many buckets as its share of the sample deserves. On SHAPE_LINEAR's scale an ordinal's position is its
 * height above `origin`. On SHAPE_LOGARITHMIC's it follows the logarithm of the distance from `origin`, on
 * either side. */
typedef enum BucketShape { SHAPE_EVEN, SHAPE_LINEAR, SHAPE_LOGARITHMIC } BucketShape;

/* A cell is the count of sampled keys in it, plus CELL_BEFORE times the count before it. */
enum { CELL_BEFORE = 1 << 16 };

typedef struct Buckets {
    BucketShape shape;
    uint64_t origin;
    unsigned shift;   /* a height is shifted down by this */
    unsigned stretch; /* and then, for a position, up by this */
    unsigned bits;
    size_t count;
    uint32_t cells[1 << CELL_BITS];
} Buckets;

/* Each makes about 2^bits buckets. */
void buckets_divide_evenly(Buckets *buckets, OrdinalRange range, unsigned bits);
void buckets_fit(Buckets *buckets, const KeySample *sample, unsigned bits);

static inline bool bucket_has_one_ordinal(const Buckets *buckets, size_t bucket) {
    return buckets->shape == SHAPE_EVEN && buckets->shift == 0 && bucket > 0 && bucket + 1 < buckets->count;
}

#endif
