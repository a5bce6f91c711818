/* Writing JSON quickly. Each function gives the end of what it wrote, and may overwrite JSON_SLACK bytes
 * after it. */
#ifndef GEARS_JSON_H
#define GEARS_JSON_H

#include "base/hints.h"

#include <stdint.h>
#include <string.h>

enum {
    JSON_SLACK = 8,
    JSON_TEXT_BYTES = 1024, /* of a text that is written; the rest is cut */
    JSON_STRING_ROOM = 6 * JSON_TEXT_BYTES + 32
};

#define JSON_LITERAL(to, literal) ((char *)memcpy(to, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

/* The eight digits of a number below 10^8, one in each byte, with the first in the lowest. Each step splits
 * every group of digits in two at once, by a multiplication that divides exactly in that range. */
ALWAYS_INLINE uint64_t json_digits(uint32_t number) {
    const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    const uint64_t hundreds = fours * 5243 >> 19 & UINT64_C(0x0000007f0000007f);
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

ALWAYS_INLINE char *json_last_digits(char *to, uint64_t digits, unsigned count) {
    uint64_t text = (digits | UINT64_C(0x3030303030303030)) >> 8 * (8 - count);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    text = __builtin_bswap64(text);
#endif
    memcpy(to, &text, sizeof text);
    return to + count;
}

char *json_long_number(char *to, uint64_t number);

ALWAYS_INLINE char *json_number(char *to, uint64_t number) {
    if (UNLIKELY(number >= 100000000)) return json_long_number(to, number);
    const uint64_t digits = json_digits((uint32_t)number);
    return json_last_digits(to, digits, 8 - (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

/* Quicker for one or two digits, with no branch between those. */
ALWAYS_INLINE char *json_small_number(char *to, unsigned number) {
    if (UNLIKELY(number > 99)) return json_number(to, number);
    *to = (char)('0' + number / 10);
    to += number > 9;
    *to = (char)('0' + number % 10);
    return to + 1;
}

/* The format's unit, to the nanosecond. */
ALWAYS_INLINE char *json_microseconds(char *to, uint64_t nanoseconds) {
    const unsigned rest = (unsigned)(nanoseconds % 1000);
    to = json_number(to, nanoseconds / 1000);
    to[0] = '.';
    to[1] = (char)('0' + rest / 100);
    to[2] = (char)('0' + rest / 10 % 10);
    to[3] = (char)('0' + rest % 10);
    return to + 4;
}

/* In quotes, within JSON_STRING_ROOM. A byte that is not UTF-8 becomes U+FFFD. It is safe inside HTML too. */
char *json_string(char *to, const char *text);

/* The length of the UTF-8 character that starts here, or 0 if none does. */
unsigned utf8_length(const char *text);

#endif
