#include "gears/cpu/sort/buckets.h"

#include "gears/cpu/sort/loops.h"

enum { OUTLIERS = SAMPLES / 32, FAR_BITS = 3, CROWD = SAMPLES / 64, CROWDED_SHARES = 8 };

/* A few keys far from the rest would leave most of the buckets empty. */
static OrdinalRange without_outliers(const uint64_t *ordinals) {
    const OrdinalRange core = {ordinals[OUTLIERS], ordinals[SAMPLES - 1 - OUTLIERS]};
    const uint64_t width = core.greatest - core.least;
    const uint64_t *low = ordinals, *high = ordinals + SAMPLES - 1;
    while ((core.least - *low) >> FAR_BITS > width) low++;
    while ((*high - core.greatest) >> FAR_BITS > width) high--;
    return (OrdinalRange){*low, *high};
}

static uint64_t densest_ordinal(const uint64_t *ordinals) {
    const uint64_t *best = ordinals;
    for (const uint64_t *first = ordinals; first + CROWD < ordinals + SAMPLES; first++)
        if (first[CROWD] - *first < best[CROWD] - *best) best = first;
    return best[CROWD / 2];
}

static unsigned excess(unsigned number, unsigned limit) { return number > limit ? number - limit : 0; }

void buckets_divide_evenly(Buckets *buckets, OrdinalRange range, unsigned bits) {
    buckets->shape = SHAPE_EVEN;
    buckets->origin = range.least;
    buckets->bits = bits;
    buckets->shift = excess(bit_width(range.greatest - range.least), bits);
    buckets->count = ((range.greatest - range.least) >> buckets->shift) + 3;
}

static void share_out_cells(Buckets *buckets, const KeySample *sample) {
    uint32_t positions[SAMPLES];
    sort_loops_64.find_positions(sample_rows(sample), SAMPLES, buckets, positions);
    memset(buckets->cells, 0, sizeof buckets->cells);
    for (size_t i = 0; i < SAMPLES; i++) buckets->cells[positions[i] >> FRACTION_BITS]++;
    for (uint32_t cell = 0, before = 0; cell < 1 << CELL_BITS; cell++) {
        buckets->cells[cell] += before * CELL_BEFORE;
        before += buckets->cells[cell] % CELL_BEFORE;
    }
    buckets->count = ((size_t)1 << buckets->bits) + 1;
}

static void take_shape(Buckets *buckets, BucketShape shape, const KeySample *sample, unsigned bits) {
    const OrdinalRange range = without_outliers(sample->ordinals);
    buckets_divide_evenly(buckets, range, bits);
    if (shape == SHAPE_EVEN) return;
    const unsigned varying = bit_width(range.greatest - range.least);
    buckets->shape = shape;
    buckets->shift = excess(varying, POSITION_BITS);
    buckets->stretch = excess(POSITION_BITS, varying);
    if (shape == SHAPE_LOGARITHMIC) buckets->origin = densest_ordinal(sample->ordinals);
    share_out_cells(buckets, sample);
}

/* How many sampled keys would be in a bucket that is far above its share, and whose keys differ. */
static size_t count_crowded(const Buckets *buckets, const KeySample *sample) {
    uint32_t found[SAMPLES];
    sort_loops_64.find_buckets(sample_rows(sample), SAMPLES, buckets, found);
    size_t crowded = 0;
    for (size_t first = 0, end = 0; first < SAMPLES; first = end) {
        while (end < SAMPLES && found[end] == found[first]) end++;
        const bool is_mixed = sample->ordinals[first] != sample->ordinals[end - 1];
        if (is_mixed && (end - first) << buckets->bits > CROWDED_SHARES * SAMPLES) crowded += end - first;
    }
    return crowded;
}

/* A slower shape must spare a fair part of the keys another round. */
void buckets_fit(Buckets *buckets, const KeySample *sample, unsigned bits) {
    BucketShape best = SHAPE_EVEN;
    size_t least_cost = SIZE_MAX;
    for (BucketShape shape = SHAPE_EVEN; shape <= SHAPE_LOGARITHMIC; shape++) {
        take_shape(buckets, shape, sample, bits);
        const size_t cost = count_crowded(buckets, sample) + (shape == SHAPE_EVEN ? 0 : SAMPLES / 4);
        if (cost >= least_cost) continue;
        if (cost <= SAMPLES / 4) return;
        best = shape;
        least_cost = cost;
    }
    take_shape(buckets, best, sample, bits);
}
