/* For a `__code main(int argc, char **argv)` whose first argument names the gear to go to. */
#ifndef TEST_CASES_H
#define TEST_CASES_H

#include <stdbool.h>
#include <string.h>

#define IS_CASE(name) (argc > 1 && strcmp(argv[1], name) == 0)

/* CASE(gear, arguments...) */
#define CASE(gear, ...)                                                                                      \
    if (IS_CASE(#gear)) goto gear(__VA_ARGS__)

/* Comes last, so that a misspelt name cannot pass for a case that prints nothing. */
#define NO_SUCH_CASE gears_fail("there is no such case")

#endif
