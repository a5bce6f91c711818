/* A sample of a long sort's keys. It picks the algorithm and the buckets, and never affects the result. */
#ifndef GEARS_CPU_SORT_SAMPLE_H
#define GEARS_CPU_SORT_SAMPLE_H

#include "gears/cpu/sort/rows.h"

enum { SAMPLE_BITS = 10, SAMPLES = 1 << SAMPLE_BITS };

typedef struct KeySample {
    unsigned steps; /* the STEP_* between one sampled key and the next */
    bool has_few_values;
    uint64_t ordinals[SAMPLES]; /* their ordinals, sorted */
} KeySample;

/* There are at least SAMPLES rows. */
void sample_take(KeySample *sample, Rows rows, size_t count);

static inline Rows sample_rows(const KeySample *sample) {
    return rows_in((char *)sample->ordinals, (Rows){.element = ELEMENT_U64}, SAMPLES);
}

#endif
