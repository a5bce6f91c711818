#include "gears/cpu/sort/sample.h"

#include "gears/cpu/sort/loops.h"

/* One from each stretch, at an offset that no period in the keys is likely to match. */
static void draw_keys(Rows rows, size_t count, uint64_t *ordinals) {
    const size_t stretch = count / SAMPLES;
    uint64_t state = count;
    for (size_t i = 0; i < SAMPLES; i++) {
        state = state * 6364136223846793005 + 1442695040888963407; /* a linear congruential generator */
        ordinals[i] = loops_for(rows)->ordinal_at(rows, i * stretch + (state >> 24) % stretch);
    }
}

static size_t count_values(const uint64_t *sorted) {
    size_t values = 1;
    for (size_t i = 1; i < SAMPLES; i++) values += sorted[i] != sorted[i - 1];
    return values;
}

void sample_take(KeySample *sample, Rows rows, size_t count) {
    uint64_t spare[SAMPLES];
    const Rows sampled = sample_rows(sample);
    draw_keys(rows, count, sample->ordinals);
    sort_loops_64.find_steps(sampled, SAMPLES, &sample->steps);
    sort_loops_64.sort(sampled, sampled, rows_in((char *)spare, sampled, SAMPLES), SAMPLES, false);
    sample->has_few_values = count_values(sample->ordinals) <= SAMPLES / 2;
}
