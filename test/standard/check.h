/* What the parts of the program `check` share. It compares the CPU forms with reference.h. */
#ifndef CHECK_H
#define CHECK_H

#include "../lib/random.h"
#include "reference.h"

#include <gears_standard.h>

extern const gears_options options;
extern const gears_site site;
extern uint64_t seed;

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* A data gear between guards, which may be aligned to no more than its element. */
void *array_new(size_t size, size_t count);
void array_free(void *array, size_t size, size_t count);

/* These end the program if the tasks fail, or the condition does not hold. */
void finish(void);
__attribute__((format(printf, 2, 3))) void expect(bool condition, const char *format, ...);

void check_short_sorts(void);
void check_sorts(void);
void check_some_sorts(void);
void check_long_sorts(void);
void check_sort_of_strays(void);
void check_scans(void);
void check_long_scans(void);
void check_reductions(void);

#endif
