/* The two halves of a counting sort, for a group of rows whose digits are in registers.
 *
 * Where speculative store bypass is disabled, as in some sandboxes, a load cannot pass a store whose address
 * is not yet known. Taken a row at a time the sort would then be three times as slow, so a group's loads come
 * before its stores. */
#ifndef GEARS_CPU_SORT_COUNTING_H
#define GEARS_CPU_SORT_COUNTING_H

#include "gears/cpu/sort/loops/encoding.h"

enum { GROUP = 8 };

#define FOR_EACH_IN_GROUP(i, size) UNROLLED for (size_t i = 0; (i) < (size); (i)++)

/* Calls an INLINED function(size, first, ...) for each whole group, and then for each row that is left. */
#define IN_GROUPS(count, function, ...)                                                                      \
    do {                                                                                                     \
        size_t first = 0;                                                                                    \
        for (; first + GROUP <= (count); first += GROUP) function(GROUP, first, __VA_ARGS__);                \
        for (; first < (count); first++) function(1, first, __VA_ARGS__);                                    \
    } while (0)

/* Keeps the compiler from putting off the work that gave the number. */
INLINED size_t settled(size_t number) {
    __asm__ volatile("" : "+r"(number));
    return number;
}

/* Stores reach the cache one after another. A prefetch goes early, so their misses overlap. */
INLINED void move_group(size_t size, size_t first, size_t *digits, uint32_t *next, size_t value_size, Rows to,
                        Rows from) {
    FOR_EACH_IN_GROUP(i, size) digits[i] = settled(next[digits[i]]++);
    FOR_EACH_IN_GROUP(i, size) {
        __builtin_prefetch(keys_of(to) + digits[i], 1);
        if (value_size) __builtin_prefetch(to.values + digits[i] * value_size, 1);
        keys_of(to)[digits[i]] = keys_of(from)[first + i];
        move_value(value_size, to, digits[i], from, first + i);
    }
}

/* Turns the counts of some digit's values into the places where each starts. */
INLINED void counts_to_starts(uint32_t *counts, size_t length) {
    uint32_t sum = 0;
    UNROLLED for (size_t i = 0; i < length; i++) {
        const uint32_t count = counts[i];
        counts[i] = sum;
        sum += count;
    }
}

#endif
