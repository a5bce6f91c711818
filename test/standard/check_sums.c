/* Scan and reduce. Floats are small whole numbers, or powers of two in a product, so no order rounds. */
#include "check.h"

#include <math.h>
#include <string.h>

static const size_t lengths[] = {0,  1,    2,    3,    4,     5,     15,    16,    17,    31,    32,
                                 33, 8191, 8192, 8193, 16383, 16384, 16385, 32767, 32768, 32769, 100003};

/* Chosen so that the result does not settle after a few elements. */
static uint64_t operand(Type type, gears_mode operation, size_t count) {
    const uint64_t bits = random_bits(&seed),
                   rare_bit = bits % (count / 8 + 1) ? 0 : (uint64_t)1 << (bits >> 58);
    if (type.kind == GEARS_KIND_FLOATING && operation == GEARS_REDUCE_ADD)
        return floating_bits(type, (double)(bits % 9) - 4);
    if (type.kind == GEARS_KIND_FLOATING && operation == GEARS_REDUCE_MULTIPLY)
        return floating_bits(type, rare_bit ? 2 : bits >> 40 & 1 ? 1 : -1);
    if (type.kind == GEARS_KIND_FLOATING)
        return floating_bits(type, bits % 4 ? (double)(int32_t)(bits >> 8) : NAN);
    if (operation == GEARS_REDUCE_AND) return ~rare_bit;
    return operation == GEARS_REDUCE_OR ? rare_bit : bits | (operation == GEARS_REDUCE_MULTIPLY);
}

static void *operands(Type type, gears_mode operation, size_t count) {
    void *array = array_new(type.size, count);
    for (size_t at = 0; at < count; at++) set_bits(array, type.size, at, operand(type, operation, count));
    return array;
}

static void check_scan(Type type, size_t count, bool is_inclusive) {
    void *from = operands(type, GEARS_REDUCE_ADD, count), *to = array_new(type.size, count);
    void *both = memcpy(array_new(type.size, count), from, count * type.size);
    gears_standard_scan(&site, type.kind, type.size, from, to, is_inclusive, &options);
    gears_standard_scan(&site, type.kind, type.size, both, both, is_inclusive, &options);
    finish();
    size_t at = 0;
    for (uint64_t before = 0, after; at < count; at++, before = after) {
        after = combine(type, GEARS_REDUCE_ADD, before, get_bits(from, type.size, at));
        if (get_bits(to, type.size, at) != (is_inclusive ? after : before)) break;
    }
    expect(at == count, "scan of %zu %s, inclusive %d: wrong at %zu", count, type.name, is_inclusive, at);
    expect(memcmp(both, to, count * type.size) == 0, "scan of %zu %s in place: wrong", count, type.name);
    array_free(both, type.size, count);
    array_free(to, type.size, count);
    array_free(from, type.size, count);
}

void check_scans(void) {
    for (const Type *type = types; type < types + TYPE_COUNT; type++)
        for (size_t i = 0; i < 2 * LENGTH(lengths); i++) check_scan(*type, lengths[i / 2], i % 2);
}

/* Long enough to be streamed. The last is not aligned for that. */
void check_long_scans(void) {
    check_scan(types[U64], 2100003, false);
    check_scan(types[F32], 4200003, true);
    check_scan(types[U64], 2100004, true);
}

static void check_reduction(Type type, gears_mode operation, size_t count) {
    void *from = operands(type, operation, count), *result = array_new(type.size, 1);
    gears_standard_reduce(&site, type.kind, type.size, from, result, operation, &options);
    uint64_t total = identity(type, operation);
    for (size_t at = 0; at < count; at++)
        total = combine(type, operation, total, get_bits(from, type.size, at));
    finish();
    expect(get_bits(result, type.size, 0) == total, "reduction %d of %zu %s: wrong", (int)operation, count,
           type.name);
    array_free(result, type.size, 1);
    array_free(from, type.size, count);
}

void check_reductions(void) {
    for (const Type *type = types; type < types + TYPE_COUNT; type++)
        for (gears_mode operation = GEARS_REDUCE_ADD; operation <= GEARS_REDUCE_MAX; operation++) {
            if (!has_operation(*type, operation)) continue;
            for (size_t i = 0; i < LENGTH(lengths); i++) check_reduction(*type, operation, lengths[i]);
        }
}
