/* Guessing the next sections of a data gear, when the last ones had one size and a regular spacing. Tasks run
 * only roughly in order, so the spacing is the greatest divisor of the distances between them. */
#ifndef GEARS_TRACE_STRIDE_H
#define GEARS_TRACE_STRIDE_H

#include <stddef.h>

/* All zeros has seen none. */
typedef struct Stride {
    size_t bytes, step;
    size_t furthest; /* the offset of a section that was seen or guessed */
    size_t credit;   /* how many more it may guess */
} Stride;

/* `count` sections, `step` apart. */
typedef struct Guess {
    size_t first, step, count;
} Guess;

/* Takes note of a section. It guesses none twice, and none that ends after `limit`. Its guesses that have not
 * come true never outnumber the sections that it has had. */
Guess stride_guess(Stride *stride, size_t offset, size_t bytes, size_t limit);

/* So many more of its guesses have come true. */
void stride_confirm(Stride *stride, size_t count);

#endif
