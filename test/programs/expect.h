/* Checks for whole programs, and the loop that takes a scenario down each of the runtime's paths. */
#ifndef EXPECT_H
#define EXPECT_H

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A gear is queued at first, and run at its par goto once it has proved cheap, so scenarios are repeated. */
enum { ROUNDS = 300, GPU_ROUNDS = 20 };

/* Under a sanitizer, which looks for other faults, tests of scale run a twentieth of their size. */
#define IS_SANITIZED (__sanitizer_print_stack_trace != NULL)
#define SCALED(count) (IS_SANITIZED ? (count) / 20 : (count))
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern void __sanitizer_print_stack_trace(void) __attribute__((weak));

static atomic_long expect_passes;

static inline void expect_at(long long got, long long wanted, const char *text, const char *file, int line) {
    expect_passes++;
    if (got == wanted) return;
    fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, text, got, wanted);
    _Exit(EXIT_FAILURE);
}

#define EXPECT_EQUAL(got, wanted) expect_at((long long)(got), (long long)(wanted), #got, __FILE__, __LINE__)
#define EXPECT(condition) expect_at(!!(condition), 1, #condition, __FILE__, __LINE__)

/* Runs a gear again and again. Counting its checks shows up a task that was dropped or run twice. */
#define REPEAT(rounds, scenario, checks)                                                                     \
    do {                                                                                                     \
        for (int round = 0; round < (rounds); round++) {                                                     \
            expect_passes = 0;                                                                               \
            par goto scenario();                                                                             \
            const char *error = gears_wait() ? gears_error() : NULL;                                         \
            if (!error && expect_passes == (checks)) continue;                                               \
            fprintf(stderr, "%s, round %d: %ld checks of %d; %s\n", #scenario, round, (long)expect_passes,   \
                    checks, error ? error : "no error");                                                     \
            _Exit(EXIT_FAILURE);                                                                             \
        }                                                                                                    \
        puts(#scenario);                                                                                     \
        fflush(stdout);                                                                                      \
    } while (0)

#define SCENARIO(scenario, checks) REPEAT(ROUNDS, scenario, checks)
#define GPU_SCENARIO(scenario, checks) REPEAT(GPU_ROUNDS, scenario, checks)

#endif
