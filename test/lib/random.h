/* Random numbers that are the same on every run and machine. GPU gears may use them too. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* A hash in which every bit depends on every bit. No two arguments give the same result. */
static inline uint64_t scrambled(uint64_t bits) {
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 31) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    return bits ^ bits >> 32;
}

/* Any number will do as the first state. The step is large, so that neighbouring seeds share no run. */
static inline uint64_t random_bits(uint64_t *state) {
    *state += UINT64_C(0x5851F42D4C957F2D);
    return scrambled(*state);
}

static inline size_t random_below(uint64_t *state, size_t limit) {
    return (size_t)(random_bits(state) % limit);
}

#endif
