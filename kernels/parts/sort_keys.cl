/* The keys and values of a radix sort. Each pass moves them, stably, by one digit of DIGIT_BITS bits.
 * KEY is uint or ulong. So is VALUE, which means nothing unless HAS_VALUES. */

typedef KEY Key;
typedef VALUE Value;

#define KEY_BITS (8 * (uint)sizeof(Key))
#define DIGITS (1 << DIGIT_BITS)
#define PASSES (KEY_BITS / DIGIT_BITS)

/* The `order` of gears/device/sort.c. */
enum { UNSIGNED, SIGNED, FLOATING };

/* What the kernels of a pass are given, and the same gathered up. */
#define PASS_PARAMETERS                                                                                      \
    global const Key *from, ulong from_first, global Key *to, ulong to_first,                                \
        global const Value *values_from, ulong values_from_first, global Value *values_to,                   \
        ulong values_to_first, ulong count, uint order, uint number
#define PASS_GIVEN                                                                                           \
    {                                                                                                        \
        from + from_first, to + to_first, values_from + values_from_first, values_to + values_to_first,      \
            count, KNOWN(order), number                                                                      \
    }

/* Where a build is cheap beside the work, it is told the order. */
#ifdef ORDER
#define KNOWN(order) ORDER
#else
#define KNOWN(order) order
#endif

typedef struct Pass {
    global const Key *from;
    global Key *to;
    global const Value *values_from;
    global Value *values_to;
    ulong count;
    uint order, number;
} Pass;

#define SIGN ((Key)1 << (KEY_BITS - 1))

INLINE Key sign_flip(uint order) { return order == UNSIGNED ? 0 : SIGN; }

INLINE Key flip_if_negative(Key key, uint order) {
    return key ^ ((0 - (key >> (KEY_BITS - 1))) & (order == FLOATING ? ~SIGN : 0));
}

/* A key's code sorts as an unsigned number. */
INLINE Key code_of(Key key, uint order) { return flip_if_negative(key, order) ^ sign_flip(order); }
INLINE Key key_of(Key code, uint order) { return flip_if_negative(code ^ sign_flip(order), order); }

INLINE uint digit_of(Key code, uint pass) { return (uint)(code >> pass * DIGIT_BITS) % DIGITS; }
