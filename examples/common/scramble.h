/* The examples' random numbers: scramble(0), scramble(1), ... They are the same on every run and device. */
#ifndef SCRAMBLE_H
#define SCRAMBLE_H

#include <stdint.h>

static inline uint64_t scramble(uint64_t bits) {
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15 + 1;
    return bits;
}

#endif
