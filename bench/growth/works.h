/* The works of growth-gears. Each is called from a plain main, waits for its tasks and checks their result.
 * The stopwatch is running; one that has something to set up starts it again. */
#ifndef BENCH_GROWTH_WORKS_H
#define BENCH_GROWTH_WORKS_H

#include <stddef.h>

enum { MOST_WORKERS = 1024 };

/* recursions.gear */
void fib_by_continuation(size_t n);
void fib_reduced_by_goto(size_t n);
void fib_reduced_by_par_goto(size_t n);
void fib_by_wait(size_t n);
void walk_tree(size_t depth);
void rounds_by_wait(size_t count);
void rounds_by_join(size_t count);

/* backlogs.gear */
void produce_blocks(size_t count);
void reduce_large_table(size_t count);
void free_in_phases(size_t count);
void transfer_by_commute(size_t count);
void transfer_by_inout(size_t count);

#endif
