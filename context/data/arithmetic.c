#include "context/data/arithmetic.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define FOLD_CASE(mode, T, expression)                                                                       \
    case mode:                                                                                               \
        for (size_t index = 0; index < bytes / sizeof(T); index++) {                                         \
            const T a = ((const T *)into)[index], b = ((const T *)copy)[index];                              \
            ((T *)into)[index] = (T)(expression);                                                            \
        }                                                                                                    \
        break;

#define DEFINE_ARITHMETIC(name, T, IDENTITY, CASES)                                                          \
    static void fill_##name(gears_mode mode, void *copy, size_t bytes) {                                     \
        const T identity = (T)(IDENTITY);                                                                    \
        for (size_t index = 0; index < bytes / sizeof(T); index++) ((T *)copy)[index] = identity;            \
    }                                                                                                        \
    static void fold_##name(gears_mode mode, void *into, const void *copy, size_t bytes) {                   \
        switch (mode) {                                                                                      \
            CASES                                                                                            \
        default: break;                                                                                      \
        }                                                                                                    \
    }                                                                                                        \
    static const Arithmetic name = {fill_##name, fold_##name};

/* clang-format off */
/* Sums and products wrap, so they are taken unsigned. */
#define DEFINE_INTEGER(name, T, lowest, highest)                                                             \
    DEFINE_ARITHMETIC(name, T,                                                                               \
                      mode == GEARS_REDUCE_MIN   ? (T)(highest)                                              \
                      : mode == GEARS_REDUCE_MAX ? (T)(lowest)                                               \
                      : mode == GEARS_REDUCE_AND ? (T)-1                                                     \
                                                 : (T)(mode == GEARS_REDUCE_MULTIPLY),                       \
                      FOLD_CASE(GEARS_REDUCE_ADD, T, (uint64_t)a + (uint64_t)b)                              \
                      FOLD_CASE(GEARS_REDUCE_MULTIPLY, T, 0 + (uint64_t)a * (uint64_t)b)                     \
                      FOLD_CASE(GEARS_REDUCE_AND, T, a & b)                                                  \
                      FOLD_CASE(GEARS_REDUCE_OR, T, a | b)                                                   \
                      FOLD_CASE(GEARS_REDUCE_XOR, T, a ^ b)                                                  \
                      FOLD_CASE(GEARS_REDUCE_MIN, T, b < a ? b : a)                                          \
                      FOLD_CASE(GEARS_REDUCE_MAX, T, b > a ? b : a))

#define DEFINE_FLOATING(name, T, minimum, maximum)                                                           \
    DEFINE_ARITHMETIC(name, T,                                                                               \
                      mode == GEARS_REDUCE_MIN   ? INFINITY                                                  \
                      : mode == GEARS_REDUCE_MAX ? -INFINITY                                                 \
                      : mode == GEARS_REDUCE_ADD ? -0.0F                                                     \
                                                 : 1.0F,                                                     \
                      FOLD_CASE(GEARS_REDUCE_ADD, T, a + b)                                                  \
                      FOLD_CASE(GEARS_REDUCE_MULTIPLY, T, a * b)                                             \
                      FOLD_CASE(GEARS_REDUCE_MIN, T, minimum(a, b))                                          \
                      FOLD_CASE(GEARS_REDUCE_MAX, T, maximum(a, b)))
/* clang-format on */
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_INTEGER(of_int8, int8_t, INT8_MIN, INT8_MAX)
DEFINE_INTEGER(of_int16, int16_t, INT16_MIN, INT16_MAX)
DEFINE_INTEGER(of_int32, int32_t, INT32_MIN, INT32_MAX)
DEFINE_INTEGER(of_int64, int64_t, INT64_MIN, INT64_MAX)
DEFINE_INTEGER(of_uint8, uint8_t, 0, UINT8_MAX)
DEFINE_INTEGER(of_uint16, uint16_t, 0, UINT16_MAX)
DEFINE_INTEGER(of_uint32, uint32_t, 0, UINT32_MAX)
DEFINE_INTEGER(of_uint64, uint64_t, 0, UINT64_MAX)
DEFINE_INTEGER(of_bool, bool, false, true)
DEFINE_FLOATING(of_float, float, fminf, fmaxf)
DEFINE_FLOATING(of_double, double, fmin, fmax)
DEFINE_FLOATING(of_long_double, long double, fminl, fmaxl)

const Arithmetic *arithmetic_of(const gears_type *type) {
    static const Arithmetic *const integers[2][4] = {{&of_uint8, &of_uint16, &of_uint32, &of_uint64},
                                                     {&of_int8, &of_int16, &of_int32, &of_int64}};
    if (type->kind == GEARS_KIND_BOOL) return &of_bool;
    if (type->kind != GEARS_KIND_FLOATING)
        return integers[type->kind == GEARS_KIND_SIGNED][__builtin_ctzl(type->size)];
    return type->size == sizeof(float)    ? &of_float
           : type->size == sizeof(double) ? &of_double
                                          : &of_long_double;
}
