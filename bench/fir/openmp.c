/* The filter as an OpenMP loop, blocked by hand so that a block of sums stays in vector registers. It uses
 * AVX2 where there is any, as a gear's stub does, and the best of several block sizes. */
#include "filter.h"

#include <omp.h>
#include <stdio.h>

enum { LARGEST_BLOCK = 128, TRIAL_PASSES = 20 };

static inline __attribute__((always_inline)) void filter_block(const Filter *filter, const float *signal,
                                                               float *filtered, const size_t block) {
    float sums[LARGEST_BLOCK];
    for (size_t i = 0; i < block; i++) sums[i] = 0;
    for (size_t k = 0; k < filter->tap_count; k++) {
        const float tap = filter->taps[k];
#pragma omp simd
        for (size_t i = 0; i < block; i++) sums[i] += tap * signal[i + k];
    }
    for (size_t i = 0; i < block; i++) filtered[i] = sums[i];
}

VECTOR_CLONES static void filter_stretch(const Filter *filter, const float *signal, float *filtered,
                                         size_t block) {
    for (size_t at = 0; at < LARGEST_BLOCK; at += block) {
        if (block == 32) filter_block(filter, signal + at, filtered + at, 32);
        if (block == 64) filter_block(filter, signal + at, filtered + at, 64);
        if (block == 128) filter_block(filter, signal + at, filtered + at, 128);
    }
}

static double time_passes(const Filter *filter, float *filtered, size_t block, size_t passes) {
    stopwatch_start();
    for (size_t pass = 0; pass < passes; pass++) {
#pragma omp parallel for schedule(static)
        for (size_t at = 0; at < filter->length; at += LARGEST_BLOCK)
            filter_stretch(filter, filter->signals[0] + at, filtered + at, block);
    }
    return stopwatch_stop();
}

static size_t best_block(const Filter *filter, float *filtered) {
    size_t best = 0;
    double best_seconds = 0;
    for (int trial = 0; trial < 3; trial++)
        for (size_t block = 32; block <= LARGEST_BLOCK; block *= 2) {
            const double seconds = time_passes(filter, filtered, block, TRIAL_PASSES);
            if (best && seconds >= best_seconds) continue;
            best = block;
            best_seconds = seconds;
        }
    return best;
}

int main(int argc, char **argv) {
    Filter filter = filter_read(argc, argv);
    if (filter.has_new_input) fail("only input=same runs here");
    if (filter.length % LARGEST_BLOCK) fail("length must be a multiple of %d", LARGEST_BLOCK);
    omp_set_num_threads(option_workers());
    float *filtered = allocate_warm(filter.length * sizeof *filtered);
    const size_t block = best_block(&filter, filtered);
    for (size_t round = 0; round < filter.rounds; round++)
        filter.round_seconds[round] = time_passes(&filter, filtered, block, filter.passes);
    printf("block=%zu ", block);
    filter_report(&filter, filtered);
    return 0;
}
