/* What both sides of the GPU scan and sort benchmarks share. Each round fills the keys on the device, times
 * the work by the host's clock, and checks the result on the device. */
#ifndef BENCH_STANDARD_DEVICE_ROUNDS_H
#define BENCH_STANDARD_DEVICE_ROUNDS_H

#include "../../test/standard-device/faults.h"
#include "harness.h"

#include <stdio.h>

/* The first round is not counted. A scan is short, so a round queues several. */
enum { ROUNDS = 12, SCANS_A_ROUND = 10 };

typedef struct Rounds {
    bool is_sort;
    size_t length, passes;
    double seconds[ROUNDS];
} Rounds;

static inline Rounds rounds_read(int argc, char **argv) {
    static const char *const works[] = {"scan", "sort", NULL};
    options_read(argc, argv, "work=scan|sort length=N on=gpu|any-device");
    const bool is_sort = option_choice("work", works) == 1;
    const Rounds rounds = {is_sort, option_count("length", 1 << 28), is_sort ? 1u : SCANS_A_ROUND, {0}};
    return rounds;
}

static inline void rounds_report(Rounds *rounds, uint64_t faults) {
    if (faults) fail("the %s is wrong", rounds->is_sort ? "sort" : "scan");
    printf("seconds=%.9f\n", median(rounds->seconds + 1, ROUNDS - 1) / (double)rounds->passes);
}

#endif
