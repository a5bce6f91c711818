/* The loop benchmarks as `omp parallel for`. */
#include "loop.h"

#include <omp.h>

static void fill(uint32_t *values, size_t length) {
#pragma omp parallel for simd schedule(static)
    for (size_t i = 0; i < length; i++) values[i] = first_value(i);
}

VECTOR_CLONES static void twice(uint32_t *values, size_t length) {
#pragma omp for simd schedule(static) nowait
    for (size_t i = 0; i < length; i++) values[i] *= 2;
}

VECTOR_CLONES static void increment(uint32_t *values, size_t length) {
#pragma omp for simd schedule(static) nowait
    for (size_t i = 0; i < length; i++) values[i] += 1;
}

/* The region is apart from its loop, because compilers do not clone the function that they make of a region.
 */
static void run_pass(Body body, uint32_t *values, size_t length) {
#pragma omp parallel
    if (body == TWICE)
        twice(values, length);
    else
        increment(values, length);
}

int main(int argc, char **argv) {
    Loop loop = loop_read(argc, argv);
    if (loop.body == ADD) fail("body=add runs only on a device");
    omp_set_num_threads(option_workers());
    for (size_t round = 0; round < loop.rounds; round++) {
        fill(loop.values, loop.length);
        stopwatch_start();
        for (size_t i = 0; i < loop.passes; i++) run_pass(loop.body, loop.values, loop.length);
        loop.round_seconds[round] = stopwatch_stop();
    }
    loop_report(&loop);
    return 0;
}
