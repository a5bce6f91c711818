#include "gears/cpu/sort/survey.h"

#include "gears/cpu/sort/loops.h"

/* One from each stretch, at an offset that no period in the keys is likely to match. */
static void take_sample(Rows rows, size_t count, uint64_t *sample) {
    const size_t stretch = count / SAMPLES;
    uint64_t state = count;
    for (size_t i = 0; i < SAMPLES; i++) {
        state = state * 6364136223846793005 + 1442695040888963407; /* a linear congruential generator */
        sample[i] = loops_for(rows)->rank_at(rows, i * stretch + (state >> 24) % stretch);
    }
}

static size_t count_values(const uint64_t *sorted) {
    size_t values = 1;
    for (size_t i = 1; i < SAMPLES; i++) values += sorted[i] != sorted[i - 1];
    return values;
}

void survey_take(Survey *survey, Rows rows, size_t count) {
    uint64_t spare[SAMPLES];
    const Rows sampled = survey_rows(survey);
    take_sample(rows, count, survey->sample);
    sort_loops_64.find_steps(sampled, SAMPLES, &survey->steps);
    sort_loops_64.sort(sampled, sampled, rows_in((char *)spare, sampled, SAMPLES), SAMPLES, false);
    survey->has_few_values = count_values(survey->sample) <= SAMPLES / 2;
}
