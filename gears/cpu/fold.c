#include "gears/cpu/fold.h"

#include "gears/cpu/simd.h"

#include <math.h>
#include <stdint.h>

/* So many bytes of independent totals hide the latency of an operation, and the compiler vectorises them. */
enum { LANE_BYTES = 128 };

#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))
/* `a` starts as a number, so these pass over a NaN as fmin and fmax do. */
#define MIN(a, b) ((b) < (a) ? (b) : (a))
#define MAX(a, b) ((b) > (a) ? (b) : (a))

typedef void FoldFunction(const void *from, size_t count, void *result);

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_FOLD(name, T, OPERATION, identity)                                                            \
    INLINED void name##_body(const T *from, size_t count, T *result) {                                       \
        enum { LANES = LANE_BYTES / sizeof(T) };                                                             \
        T total = identity;                                                                                  \
        size_t at = 0;                                                                                       \
        if (count >= LANES) {                                                                                \
            T lanes[LANES];                                                                                  \
            for (size_t i = 0; i < LANES; i++) lanes[i] = identity;                                          \
            for (; at + LANES <= count; at += LANES) {                                                       \
                UNROLLED for (size_t i = 0; i < LANES; i++) lanes[i] = OPERATION(lanes[i], from[at + i]);    \
            }                                                                                                \
            for (size_t i = 0; i < LANES; i++) total = OPERATION(total, lanes[i]);                           \
        }                                                                                                    \
        for (; at < count; at++) total = OPERATION(total, from[at]);                                         \
        *result = total;                                                                                     \
    }                                                                                                        \
    DISPATCHED(name, (const void *from, size_t count, void *result), (from, count, result))
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_ORDERED(suffix, T, least, greatest)                                                           \
    DEFINE_FOLD(min_##suffix, T, MIN, greatest)                                                              \
    DEFINE_FOLD(max_##suffix, T, MAX, least)
#define DEFINE_ARITHMETIC(suffix, T)                                                                         \
    DEFINE_FOLD(add_##suffix, T, ADD, 0)                                                                     \
    DEFINE_FOLD(multiply_##suffix, T, MULTIPLY, 1)
#define DEFINE_BITWISE(suffix, T)                                                                            \
    DEFINE_FOLD(and_##suffix, T, AND, (T)-1)                                                                 \
    DEFINE_FOLD(or_##suffix, T, OR, 0)                                                                       \
    DEFINE_FOLD(xor_##suffix, T, XOR, 0)

DEFINE_ORDERED(u32, uint32_t, 0, UINT32_MAX)
DEFINE_ORDERED(i32, int32_t, INT32_MIN, INT32_MAX)
DEFINE_ORDERED(f32, float, -INFINITY, INFINITY)
DEFINE_ORDERED(u64, uint64_t, 0, UINT64_MAX)
DEFINE_ORDERED(i64, int64_t, INT64_MIN, INT64_MAX)
DEFINE_ORDERED(f64, double, -INFINITY, INFINITY)
DEFINE_ARITHMETIC(u32, uint32_t)
DEFINE_ARITHMETIC(f32, float)
DEFINE_ARITHMETIC(u64, uint64_t)
DEFINE_ARITHMETIC(f64, double)
DEFINE_BITWISE(u32, uint32_t)
DEFINE_BITWISE(u64, uint64_t)

/* By element, then in the order of GEARS_REDUCE_*. Signed integers wrap by borrowing the unsigned folds. */
static FoldFunction *const folds[][GEARS_REDUCE_MAX - GEARS_REDUCE_ADD + 1] = {
    [ELEMENT_U32] = {add_u32, multiply_u32, and_u32, or_u32, xor_u32, min_u32, max_u32},
    [ELEMENT_I32] = {add_u32, multiply_u32, and_u32, or_u32, xor_u32, min_i32, max_i32},
    [ELEMENT_F32] = {add_f32, multiply_f32, NULL, NULL, NULL, min_f32, max_f32},
    [ELEMENT_U64] = {add_u64, multiply_u64, and_u64, or_u64, xor_u64, min_u64, max_u64},
    [ELEMENT_I64] = {add_u64, multiply_u64, and_u64, or_u64, xor_u64, min_i64, max_i64},
    [ELEMENT_F64] = {add_f64, multiply_f64, NULL, NULL, NULL, min_f64, max_f64},
};

void fold(Element element, gears_mode operation, const void *from, size_t count, void *result) {
    folds[element][operation - GEARS_REDUCE_ADD](from, count, result);
}
