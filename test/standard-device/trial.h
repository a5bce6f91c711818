/* One run of a standard gear: its input, which is a function of the seed and the index, and the check of its
 * output. Both go by stretches, take linear time and need no copy, so they serve for any size. */
#ifndef TRIAL_H
#define TRIAL_H

#include "../standard/reference.h"

typedef enum Work { SORT, INCLUSIVE_SCAN, EXCLUSIVE_SCAN, REDUCE } Work;

/* `count` elements from `first` on are the gear's. It must leave those around them alone. */
typedef struct Array {
    void *memory;
    size_t size, first, count;
} Array;

enum { MARGIN = 5 };

static inline size_t array_length(const Array *array) { return array->first + array->count + MARGIN; }

/* `second` is a sort's values, a scan's output (perhaps the same as `input`) or a reduce's result. */
typedef struct Trial {
    Work work;
    Type type;
    gears_mode operation;
    uint64_t seed;
    Array input, second;
} Trial;

/* What a check of one stretch found. */
typedef struct Finding {
    const char *fault;
    size_t index;
    uint64_t folded;
} Finding;

void trial_fill_margins(const Trial *trial);
void trial_fill(const Trial *trial, size_t begin, size_t end);
Finding trial_check(const Trial *trial, size_t begin, size_t end);

/* From the findings of all the stretches. Its `fault` is NULL if the output is right. */
Finding trial_verdict(const Trial *trial, const Finding *findings, size_t count);

#endif
