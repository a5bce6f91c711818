/* What every benchmark program shares: its arguments, its stopwatch and its way of failing.
 * Arguments are NAME=VALUE words. Results go to standard output as lines of NAME=NUMBER words. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

/* Gives a peer's loop AVX2 where there is any, as a gear's stub has. */
#ifdef __x86_64__
#define VECTOR_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define VECTOR_CLONES
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* `usage` lists the arguments as NAME=..., and any other is refused. All take workers= and limit=. */
void options_read(int argc, char **argv, const char *usage);
const char *option_text(const char *name, const char *fallback);
double option_number(const char *name, double fallback);
size_t option_count(const char *name, size_t fallback);
int option_workers(void);

/* The position of the value in `choices`, which ends with NULL. The first choice is the default. */
int option_choice(const char *name, const char *const *choices);

double seconds_now(void);

/* Times one phase. With limit=SECONDS, SIGALRM ends a program whose phase takes longer. */
void stopwatch_start(void);
double stopwatch_stop(void);

/* A field of /proc/self/status, such as "VmHWM:". */
double memory_bytes(const char *field);

/* Sorts `values`. */
double median(double *values, size_t count);

/* Zero-filled and aligned to a page, with every page touched. Release it with free. */
void *allocate_warm(size_t bytes);

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* Ends a program that cannot run on this machine, with the status that the driver reports as a skip. */
__attribute__((noreturn)) void skip(const char *reason);

#ifdef __cplusplus
}
#endif

#endif
