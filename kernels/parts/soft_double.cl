/* IEEE 754 doubles as their bits, for a device without cl_khr_fp64. Results round to the nearest, ties to
 * even. */

#define SOFT_SIGN (1UL << 63)
#define SOFT_INFINITY (0x7ffUL << 52)
#define SOFT_NAN (0xfffUL << 51)

static inline ulong magnitude(ulong x) { return x & ~SOFT_SIGN; }

/* A subnormal has the exponent of the least normal number, and no leading 1. */
static inline int exponent(ulong x) { return magnitude(x) >> 52 ? (int)(magnitude(x) >> 52) : 1; }
static inline ulong significand(ulong x) { return magnitude(x) - ((ulong)(exponent(x) - 1) << 52); }

/* The lowest bit records whether any that was shifted out was set. */
static inline ulong shift_down(ulong bits, int distance) {
    if (distance >= 64) return bits != 0;
    return bits >> distance | (bits >> distance << distance != bits);
}

/* The nearest double to `bits`, which is not 0, given the exponent that goes with bit 62. */
static inline ulong rounded(ulong sign, int power, ulong bits) {
    const int spare = (int)clz(bits) - 1;
    const int up = spare < power - 1 ? spare : power - 1;
    bits = up < 0 ? shift_down(bits, -up) : bits << up;
    power -= up;
    if (power >= 0x7ff) return sign | SOFT_INFINITY;
    return sign | (((ulong)(power - 1) << 52) + ((bits + 0x1ff + (bits >> 10 & 1)) >> 10));
}

static inline ulong soft_add(ulong a, ulong b) {
    const ulong large = magnitude(a) < magnitude(b) ? b : a, small = a ^ b ^ large;
    if (magnitude(large) >= SOFT_INFINITY) return (a ^ b) == SOFT_SIGN ? SOFT_NAN : large;
    const ulong x = significand(large) << 10;
    const ulong y = shift_down(significand(small) << 10, exponent(large) - exponent(small));
    const ulong sum = (a ^ b) & SOFT_SIGN ? x - y : x + y;
    return sum ? rounded(large & SOFT_SIGN, exponent(large), sum) : a & b & SOFT_SIGN;
}

static inline ulong soft_multiply(ulong a, ulong b) {
    const ulong sign = (a ^ b) & SOFT_SIGN;
    const bool has_zero = !magnitude(a) || !magnitude(b);
    if (magnitude(a) > SOFT_INFINITY || magnitude(b) > SOFT_INFINITY) return SOFT_NAN;
    if (magnitude(a) == SOFT_INFINITY || magnitude(b) == SOFT_INFINITY)
        return has_zero ? SOFT_NAN : sign | SOFT_INFINITY;
    if (has_zero) return sign;
    const int a_up = (int)clz(significand(a)), b_up = (int)clz(significand(b));
    const ulong x = significand(a) << a_up, y = significand(b) << b_up;
    return rounded(sign, exponent(a) - a_up + exponent(b) - b_up - 1001, mul_hi(x, y) | (x * y != 0));
}

static inline ulong rank(ulong x) { return x & SOFT_SIGN ? ~x : x | SOFT_SIGN; }

/* fmin or fmax. */
static inline ulong soft_extreme(ulong a, ulong b, bool wants_least) {
    if (magnitude(a) > SOFT_INFINITY) return b;
    if (magnitude(b) > SOFT_INFINITY) return a;
    return (rank(a) < rank(b)) == wants_least ? a : b;
}
