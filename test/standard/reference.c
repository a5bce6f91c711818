#include "reference.h"

#include <math.h>

const Type types[] = {{"u32", GEARS_KIND_UNSIGNED, 4}, {"i32", GEARS_KIND_SIGNED, 4},
                      {"f32", GEARS_KIND_FLOATING, 4}, {"u64", GEARS_KIND_UNSIGNED, 8},
                      {"i64", GEARS_KIND_SIGNED, 8},   {"f64", GEARS_KIND_FLOATING, 8}};

typedef union Bits {
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} Bits;

static int64_t as_signed(Type type, uint64_t bits) { return type.size == 4 ? (int32_t)bits : (int64_t)bits; }

static double as_floating(Type type, uint64_t bits) {
    return type.size == 4 ? (Bits){.u32 = (uint32_t)bits}.f32 : (Bits){.u64 = bits}.f64;
}

uint64_t floating_bits(Type type, double value) {
    return type.size == 4 ? (Bits){.f32 = (float)value}.u32 : (Bits){.f64 = value}.u64;
}

uint64_t special_bits(Type type, uint64_t choice) {
    const uint64_t sign = sign_of(type.size), infinity = floating_bits(type, INFINITY);
    const uint64_t magnitudes[] = {
        0, 1, sign - 1, infinity, infinity + 1, infinity - 1, floating_bits(type, NAN)};
    return magnitudes[choice / 2 % (sizeof magnitudes / sizeof *magnitudes)] | (choice % 2 ? sign : 0);
}

static bool floating_is_before(Type type, uint64_t first, uint64_t second) {
    const double a = as_floating(type, first), b = as_floating(type, second);
    const bool is_negative = as_signed(type, first) < 0;
    if (is_negative != (as_signed(type, second) < 0)) return is_negative;
    if (isnan(a) && isnan(b)) return is_negative ? first > second : first < second;
    if (isnan(a) || isnan(b)) return is_negative ? isnan(a) : isnan(b);
    return a < b;
}

bool is_before(Type type, uint64_t first, uint64_t second) {
    if (type.kind == GEARS_KIND_FLOATING) return floating_is_before(type, first, second);
    return type.kind == GEARS_KIND_SIGNED ? as_signed(type, first) < as_signed(type, second) : first < second;
}

bool has_operation(Type type, gears_mode operation) {
    return type.kind != GEARS_KIND_FLOATING || operation < GEARS_REDUCE_AND || operation > GEARS_REDUCE_XOR;
}

static uint64_t combine_floats(Type type, gears_mode operation, double a, double b) {
    if (operation == GEARS_REDUCE_MIN) return floating_bits(type, fmin(a, b));
    if (operation == GEARS_REDUCE_MAX) return floating_bits(type, fmax(a, b));
    return floating_bits(type, operation == GEARS_REDUCE_ADD ? a + b : a * b);
}

uint64_t combine(Type type, gears_mode operation, uint64_t a, uint64_t b) {
    if (type.kind == GEARS_KIND_FLOATING)
        return combine_floats(type, operation, as_floating(type, a), as_floating(type, b));
    switch (operation) {
    case GEARS_REDUCE_ADD: return (a + b) & mask_of(type.size);
    case GEARS_REDUCE_MULTIPLY: return a * b & mask_of(type.size);
    case GEARS_REDUCE_AND: return a & b;
    case GEARS_REDUCE_OR: return a | b;
    case GEARS_REDUCE_XOR: return a ^ b;
    case GEARS_REDUCE_MIN: return is_before(type, a, b) ? a : b;
    default: return is_before(type, a, b) ? b : a;
    }
}

uint64_t identity(Type type, gears_mode operation) {
    const bool is_floating = type.kind == GEARS_KIND_FLOATING;
    const uint64_t greatest = mask_of(type.size) >> (type.kind == GEARS_KIND_SIGNED);
    switch (operation) {
    case GEARS_REDUCE_MULTIPLY: return is_floating ? floating_bits(type, 1) : 1;
    case GEARS_REDUCE_AND: return mask_of(type.size);
    case GEARS_REDUCE_MIN: return is_floating ? floating_bits(type, INFINITY) : greatest;
    case GEARS_REDUCE_MAX:
        return is_floating ? floating_bits(type, -INFINITY) : mask_of(type.size) - greatest;
    default: return 0;
    }
}
