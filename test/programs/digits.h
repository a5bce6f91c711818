/* Small gears that scenarios share. Appending digits to a number records the order in which tasks ran. */
#ifndef DIGITS_H
#define DIGITS_H

#include "expect.h"

static __code set(out long *number, long value) { *number = value; }
static __code copy(in long *from, out long *to) { *to = *from; }
static __code increment(inout long *number) { ++*number; }
static __code append(inout long *number, long digit) { *number = *number * 10 + digit; }

/* With a pending gate, it holds back whatever comes after it on `number`. */
static __code append_late(inout long *number, in long *gate) { *number = *number * 10 + *gate; }

static __code append_to_all(inout long *numbers, long digit) {
    for (size_t i = 0; i < gears_count(numbers); i++) numbers[i] = numbers[i] * 10 + digit;
}

/* For a task that must be cancelled. */
static __code never_reads(in long *numbers) { EXPECT(!numbers); }

static __code check_all(in long *numbers, long wanted, const char *file, int line) {
    size_t i = 0;
    while (i + 1 < gears_count(numbers) && numbers[i] == wanted) i++;
    expect_at(numbers[i], wanted, "an element", file, line);
}

/* The target of a goto that makes one check: that every element has this value. */
#define HOLDS(numbers, wanted) check_all(numbers, wanted, __FILE__, __LINE__)

#endif
