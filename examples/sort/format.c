#include "format.h"

#include <endian.h>
#include <string.h>

enum { EIGHT_DIGITS = 100000000 };

/* A digit in each byte, the first in the lowest. Each step halves every lane, and multiplies to divide. */
static uint64_t digits_of(uint64_t number) {
    const uint64_t fours = number / 10000 | number % 10000 << 32;
    const uint64_t hundreds = fours * 5243 >> 19 & 0x0000007f0000007f;
    const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

static char *put_digits(char *text, uint64_t digits, unsigned skipped) {
    const uint64_t bytes = htole64((digits | 0x3030303030303030) >> 8 * skipped);
    memcpy(text, &bytes, sizeof bytes);
    return text + sizeof bytes - skipped;
}

static inline char *put_leading(char *text, uint64_t number) {
    const uint64_t digits = digits_of(number);
    return put_digits(text, digits, (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

static char *put_magnitude(char *text, uint64_t number) {
    if (number < EIGHT_DIGITS) return put_leading(text, number);
    const uint64_t high = number / EIGHT_DIGITS;
    if (high < EIGHT_DIGITS)
        text = put_leading(text, high);
    else
        text = put_digits(put_leading(text, high / EIGHT_DIGITS), digits_of(high % EIGHT_DIGITS), 0);
    return put_digits(text, digits_of(number % EIGHT_DIGITS), 0);
}

size_t format_numbers(const int64_t *numbers, size_t count, char *text) {
    char *at = text;
    for (size_t i = 0; i < count; i++) {
        const int64_t number = numbers[i];
        *at = '-';
        at = put_magnitude(at + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
        *at++ = '\n';
    }
    return (size_t)(at - text);
}
