/* A stable sort of rows that fit in the cache. It is a radix sort from the low digit up, but of only enough
 * of the leading bits to tell nearly all the keys apart. The few ties that are then out of order are sorted
 * again. */
#ifndef GEARS_CPU_SORT_RADIX_H
#define GEARS_CPU_SORT_RADIX_H

#include "gears/cpu/sort/loops/counting.h"

enum { MOST_DIGIT_BITS = 11, MOST_DIGITS = 3, MOST_INSERTED = 32 };
enum { SPARE_BITS = 5 }; /* beyond those of the count, which leaves a tie to one key in 32 */

/* Digit d of an ordinal is the `bits` bits of ordinal - least that start at ignored + d * bits. */
typedef struct Digits {
    Key least;
    unsigned ignored, bits, count;
} Digits;

static Digits choose_digits(OrdinalRange range, size_t count) {
    const unsigned varying = bit_width(range.greatest - range.least), count_bits = bit_width(count);
    const size_t widest = least_of(MOST_DIGIT_BITS, count_bits);
    const size_t wanted = least_of(varying, count_bits + SPARE_BITS);
    const size_t digits = least_of(block_count(wanted, widest), MOST_DIGITS);
    const unsigned covered =
        (unsigned)(varying <= digits * widest ? varying : least_of(digits * widest, wanted + 2));
    return (Digits){(Key)range.least, varying - covered, (unsigned)block_count(covered, digits),
                    (unsigned)digits};
}

INLINED void encode_keys_body(Key *keys, size_t count, Encoding encoding, OrdinalRange *range) {
    Key least = ~(Key)0, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        const Key ordinal = keys[i] = ordinal_of(encoding, keys[i]);
        least = ordinal < least ? ordinal : least;
        greatest = ordinal > greatest ? ordinal : greatest;
    }
    *range = (OrdinalRange){least, greatest};
}
DISPATCHED(encode_keys, (Key * keys, size_t count, Encoding encoding, OrdinalRange *range),
           (keys, count, encoding, range))

INLINED void decode_keys_body(Key *keys, size_t count, Encoding encoding) {
    for (size_t i = 0; i < count; i++) keys[i] = key_of(encoding, keys[i]);
}
DISPATCHED(decode_keys, (Key * keys, size_t count, Encoding encoding), (keys, count, encoding))

typedef uint32_t DigitCounts[1 << MOST_DIGIT_BITS];

INLINED void count_digits(size_t size, size_t first, const Key *ordinals, Digits digits, unsigned digit_count,
                          DigitCounts *counts) {
    const size_t mask = ((size_t)1 << digits.bits) - 1;
    size_t leading[GROUP];
    FOR_EACH_IN_GROUP(i, size) leading[i] = settled((ordinals[first + i] - digits.least) >> digits.ignored);
    FOR_EACH_IN_GROUP(i, size) {
        counts[0][leading[i] & mask]++;
        if (digit_count > 1) counts[1][(leading[i] >>= digits.bits) & mask]++;
        if (digit_count > 2) counts[2][leading[i] >> digits.bits]++;
    }
}

INLINED void move_ordinals(size_t size, size_t first, Digits digits, uint32_t *next, size_t value_size,
                           Rows to, Rows from) {
    const Key mask = ((Key)1 << digits.bits) - 1;
    size_t found[GROUP];
    FOR_EACH_IN_GROUP(i, size)
    found[i] = settled((keys_of(from)[first + i] - digits.least) >> digits.ignored & mask);
    move_group(size, first, found, next, value_size, to, from);
}

INLINED void move_by_low_digit(size_t value_size, Rows to, Rows from, size_t count, Digits digits,
                               uint32_t *next) {
    IN_GROUPS(count, move_ordinals, digits, next, value_size, to, from);
}

/* The rows go back and forth, and end in sides[digits.count % 2]. */
INLINED void sort_by_digits_body(const Rows *sides, size_t count, Digits digits) {
    const Key *const ordinals = keys_of(sides[0]);
    DigitCounts counts[MOST_DIGITS];
    for (unsigned digit = 0; digit < digits.count; digit++)
        memset(counts[digit], 0, sizeof **counts << digits.bits);
    if (digits.count == 1) IN_GROUPS(count, count_digits, ordinals, digits, 1, counts);
    if (digits.count == 2) IN_GROUPS(count, count_digits, ordinals, digits, 2, counts);
    if (digits.count == 3) IN_GROUPS(count, count_digits, ordinals, digits, 3, counts);
    for (unsigned digit = 0; digit < digits.count; digit++, digits.ignored += digits.bits) {
        counts_to_starts(counts[digit], (size_t)1 << digits.bits);
        WITH_VALUE_SIZE(sides->value_size, move_by_low_digit, sides[1 - digit % 2], sides[digit % 2], count,
                        digits, counts[digit]);
    }
}
DISPATCHED(sort_by_digits, (const Rows *sides, size_t count, Digits digits), (sides, count, digits))

INLINED void insert_each(size_t value_size, Rows rows, size_t count) {
    Key *const ordinals = keys_of(rows);
    char value[sizeof(uint64_t)];
    const Rows held = {.values = value};
    for (size_t i = 1, at; i < count; i++) {
        const Key ordinal = ordinals[i];
        move_value(value_size, held, 0, rows, i);
        for (at = i; at > 0 && ordinals[at - 1] > ordinal; at--) {
            ordinals[at] = ordinals[at - 1];
            move_value(value_size, rows, at, rows, at - 1);
        }
        ordinals[at] = ordinal;
        move_value(value_size, rows, at, held, 0);
    }
}

static void insertion_sort(Rows rows, size_t count) {
    WITH_VALUE_SIZE(rows.value_size, insert_each, rows, count);
}

static Rows sort_ordinals(Rows work, Rows spare, size_t count, OrdinalRange range);

static void sort_tie(Rows rows, Rows spare, size_t count) {
    if (count <= MOST_INSERTED) {
        insertion_sort(rows, count);
        return;
    }
    OrdinalRange range;
    encode_keys(keys_of(rows), count, (Encoding){0, 0}, &range);
    if (sort_ordinals(rows, spare, count, range).keys != rows.keys) rows_copy(rows, spare, count);
}

static void sort_ties(Rows rows, Rows spare, size_t count, Digits digits) {
    const Key *const ordinals = keys_of(rows);
    for (size_t at = 1; at < count; at++) {
        if (__builtin_expect(ordinals[at - 1] <= ordinals[at], 1)) continue;
        const Key tied = (ordinals[at] - digits.least) >> digits.ignored;
        size_t first = at - 1;
        while (first > 0 && (ordinals[first - 1] - digits.least) >> digits.ignored == tied) first--;
        while (at < count && (ordinals[at] - digits.least) >> digits.ignored == tied) at++;
        sort_tie(rows_from(rows, first), spare, at - first);
    }
}

/* Gives `work` or `spare`, whichever has the result. */
static Rows sort_ordinals(Rows work, Rows spare, size_t count, OrdinalRange range) {
    if (count <= MOST_INSERTED) insertion_sort(work, count);
    if (count <= MOST_INSERTED || range.least == range.greatest) return work;
    const Rows sides[] = {work, spare};
    const Digits digits = choose_digits(range, count);
    sort_by_digits(sides, count, digits);
    if (digits.ignored) sort_ties(sides[digits.count % 2], sides[1 - digits.count % 2], count, digits);
    return sides[digits.count % 2];
}

static void sort_in_cache(Rows to, Rows work, Rows spare, size_t count, bool is_streamed) {
    const Encoding encoding = encoding_of(to.element);
    OrdinalRange range;
    encode_keys(keys_of(work), count, encoding, &range);
    const Rows sorted = sort_ordinals(work, spare, count, range);
    if (encoding.always) decode_keys(keys_of(sorted), count, encoding);
    if (sorted.keys != to.keys) (is_streamed ? rows_stream : rows_copy)(to, sorted, count);
}

#endif
