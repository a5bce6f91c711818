/* Small arithmetic that every layer needs. */
#ifndef GEARS_NUMBERS_H
#define GEARS_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

static inline size_t smaller_size(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t larger_size(size_t a, size_t b) { return a > b ? a : b; }
static inline double smaller_real(double a, double b) { return a < b ? a : b; }
static inline double larger_real(double a, double b) { return a > b ? a : b; }

/* Of two doubles, or of two counts that are not negative. */
#define smaller(a, b) _Generic((a) + (b), double : smaller_real, default : smaller_size)(a, b)
#define larger(a, b) _Generic((a) + (b), double : larger_real, default : larger_size)(a, b)

static inline size_t divide_up(size_t count, size_t step) { return count / step + (count % step != 0); }
static inline size_t round_up(size_t count, size_t step) { return divide_up(count, step) * step; }

/* Its bit in a mask, which has none for those past the 64th. */
static inline uint64_t mask_bit(size_t index) { return index < 64 ? UINT64_C(1) << index : 0; }

/* 2^64 over the golden ratio. */
#define GOLDEN_STEP UINT64_C(0x9E3779B97F4A7C15)

/* Fibonacci hashing: take the high bits of the result, since each depends on all the bits below it. */
static inline uint64_t scatter(uint64_t bits) { return bits * GOLDEN_STEP; }

#endif
