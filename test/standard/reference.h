/* What the standard gears must compute, one element at a time. An element is its bits, widened with zeros. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <gears_types.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Type {
    const char *name;
    gears_kind kind;
    size_t size;
} Type;

enum { U32, I32, F32, U64, I64, F64, TYPE_COUNT };
extern const Type types[TYPE_COUNT];

static inline uint64_t mask_of(size_t size) { return UINT64_MAX >> (64 - 8 * size); }
static inline uint64_t sign_of(size_t size) { return mask_of(size) / 2 + 1; }

static inline uint64_t get_bits(const void *array, size_t size, size_t at) {
    return size == 4 ? ((const uint32_t *)array)[at] : ((const uint64_t *)array)[at];
}

static inline void set_bits(void *array, size_t size, size_t at, uint64_t bits) {
    if (size == 4) ((uint32_t *)array)[at] = (uint32_t)bits;
    if (size == 8) ((uint64_t *)array)[at] = bits;
}

uint64_t floating_bits(Type type, double value);

/* As floats these are zeros, infinities, NaNs, and the least and greatest numbers, of both signs. */
uint64_t special_bits(Type type, uint64_t choice);

/* For floats, in IEEE 754's total order. */
bool is_before(Type type, uint64_t first, uint64_t second);

bool has_operation(Type type, gears_mode operation);
uint64_t identity(Type type, gears_mode operation);
uint64_t combine(Type type, gears_mode operation, uint64_t a, uint64_t b);

#endif
