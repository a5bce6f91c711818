/* Cases that check values, and where the function has not yet waited.
 *
 * On one worker, a spawn in a recursion runs only at its sync. So each case calls itself, on a path that is
 * never taken, and with the argument "lazy" a program also checks how many calls have run. Those are counted
 * through pointers, which the generator does not follow. */
#ifndef CASES_H
#define CASES_H

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_int calls_run, faults;
static int is_lazy;

static void note_call(void) { calls_run++; }

static void compare(long got, long wanted, int line) {
    if (got == wanted) return;
    printf("line %d: %ld, not %ld\n", line, got, wanted);
    faults++;
}

static void compare_calls(int wanted, int line) {
    if (is_lazy) compare(calls_run, wanted, line);
}

static void (*ran)(void) = note_call;
static void (*compare_unseen)(long got, long wanted, int line) = compare;
static void (*compare_calls_unseen)(int wanted, int line) = compare_calls;

#define EXPECT(got, wanted) compare_unseen((long)(got), (long)(wanted), __LINE__)
#define HAVE_RUN(count) compare_calls_unseen(count, __LINE__)
#define CASE(name)                                                                                           \
    static void name(int again) {                                                                            \
        if (again) name(0);
#define END }
#define RUN(name) (atomic_init(&calls_run, 0), name(argc > 9))
#define BEGIN() (is_lazy = argc > 1 && !strcmp(argv[1], "lazy"))
#define FINISH() printf("%d faults\n", (int)faults)

#endif
