#include "filter.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { SAMPLES_HEARD = 4 };

static float *noise(size_t count, uint32_t seed) {
    float *values = allocate_warm(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        values[i] = (float)(seed >> 8) / (1 << 23) - 1;
    }
    return values;
}

static float *filter_plainly(const Filter *filter, const float *signal) {
    float *filtered = allocate_warm(filter->length * sizeof *filtered);
    for (size_t k = 0; k < filter->tap_count; k++)
        for (size_t i = 0; i < filter->length; i++) filtered[i] += filter->taps[k] * signal[i + k];
    return filtered;
}

Filter filter_read(int argc, char **argv) {
    options_read(argc, argv, "length=N taps=N passes=N rounds=N input=same|new on=cpu|gpu|any-device");
    Filter filter = {.length = option_count("length", 65536),
                     .tap_count = option_count("taps", 121),
                     .passes = option_count("passes", 1000),
                     .rounds = option_count("rounds", 3),
                     .has_new_input = option_choice("input", (const char *const[]){"same", "new", NULL})};
    if (!filter.rounds || filter.rounds > MOST_ROUNDS) fail("rounds must be from 1 to %d", MOST_ROUNDS);
    filter.signal_length = filter.length + filter.tap_count - 1;
    filter.taps = noise(filter.tap_count, SIGNALS);
    for (uint32_t i = 0; i < SIGNALS; i++) {
        filter.signals[i] = noise(filter.signal_length, i);
        filter.expected[i] = filter_plainly(&filter, filter.signals[i]);
    }
    return filter;
}

static size_t signal_of(const Filter *filter, size_t pass) {
    return filter->has_new_input ? pass % SIGNALS : 0;
}

void filter_receive(const Filter *filter, size_t pass, float *signal) {
    memcpy(signal, filter->signals[signal_of(filter, pass)], filter->signal_length * sizeof *signal);
}

static void check(const Filter *filter, size_t pass, const float *filtered, size_t step) {
    for (size_t i = pass % step; i < filter->length; i += step)
        if (filtered[i] != filter->expected[signal_of(filter, pass)][i])
            fail("sample %zu of pass %zu is wrong", i, pass);
}

void filter_listen(const Filter *filter, size_t pass, const float *filtered) {
    check(filter, pass, filtered, filter->length / SAMPLES_HEARD + 1);
}

void filter_report(Filter *filter, const float *filtered) {
    check(filter, filter->passes - 1, filtered, 1);
    const double seconds = median(filter->round_seconds, filter->rounds);
    printf("seconds=%.6g pass_seconds=%.6g\n", seconds, seconds / (double)filter->passes);
}
