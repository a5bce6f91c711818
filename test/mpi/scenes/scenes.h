/* What the scenes share. Every rank runs each scene, and a scene checks its own results. */
#ifndef SCENES_H
#define SCENES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : unmet_expectation(#condition, __FILE__, __LINE__))
_Noreturn void unmet_expectation(const char *condition, const char *file, int line);

/* The next and the last rank of a ring. All three are the same on one rank. */
extern int me, ranks, right, left;

/* Rank 0 prints it after the name of the scene. It must not depend on the number of ranks. */
void note_result(long result);
__code keep_result(in long *result);

__code shrug(void);
__code dawdle(void); /* for an hour */
__code give_up(int code);
__code use(in int *value); /* it says that it ran */
__code epilogue(void);     /* in which only rank 0's main goes on */

double seconds_of(clockid_t clock);
long peak_megabytes(void);

/* gears_wait, where the other files cannot see it. */
int status_of_wait(void);

/* Waits for this gear's tasks, and then for all ranks to get here. */
void meet(void);

static inline uint8_t pattern(size_t index, int seed) {
    return (uint8_t)(index * 31 + index / 4099 + (size_t)seed);
}

#endif
