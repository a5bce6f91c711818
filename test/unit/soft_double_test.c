/* kernels/parts/soft_double.cl, compiled as C, against the processor's own doubles. */
#include "unit.h"

#include <math.h>
#include <stdbool.h>
#include <sys/types.h>

static ulong clz(ulong x) { return (ulong)__builtin_clzl(x); }
static ulong mul_hi(ulong a, ulong b) { return (ulong)((unsigned __int128)a * b >> 64); }

/* <math.h> has one of its own. */
#define significand soft_significand
#include "kernels/parts/soft_double.cl"

typedef union Double {
    ulong bits;
    double real;
} Double;

/* Exponents crowd at both ends and in the middle, and fractions have long runs, to reach every rounding. */
static Double random_double(uint64_t *seed) {
    static const ulong crowds[] = {0, 1023 - 30, 511 - 30, 1535 - 30, 2047 - 59};
    const ulong all = (1UL << 52) - 1;
    ulong power = crowds[random_below(seed, 5)] + random_below(seed, 60);
    if (random_below(seed, 8) == 0) power = random_below(seed, 2) * 2047;
    ulong fraction = random_below(seed, 1 << 26) << 26;
    fraction |= random_below(seed, 1 << 26);
    if (random_below(seed, 2)) fraction = random_below(seed, 2) ? all : fraction >> random_below(seed, 53);
    if (random_below(seed, 2)) fraction = fraction << random_below(seed, 53) & all;
    return (Double){.bits = random_below(seed, 2) << 63 | power << 52 | fraction};
}

static void assert_same(ulong bits, double expected) {
    if (isnan(expected))
        assert_true(isnan((Double){.bits = bits}.real));
    else
        assert_int_equal(bits, (Double){.real = expected}.bits);
}

static void gives_the_same_bits(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 1000000; i++) {
        const Double a = random_double(&seed), b = random_double(&seed);
        assert_same(soft_add(a.bits, b.bits), a.real + b.real);
        assert_same(soft_multiply(a.bits, b.bits), a.real * b.real);
        if (a.real == b.real) continue;
        assert_same(soft_extreme(a.bits, b.bits, true), isnan(a.real) || b.real < a.real ? b.real : a.real);
        assert_same(soft_extreme(a.bits, b.bits, false), isnan(a.real) || b.real > a.real ? b.real : a.real);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_same_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
