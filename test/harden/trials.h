/* What the trials share. Two programs are built from them: one embeds Gears, and one has a `__code main`. */
#ifndef HARDEN_TRIALS_H
#define HARDEN_TRIALS_H

#include <gears.h>
#include <stdatomic.h>
#include <stdbool.h>

#define REQUIRE(condition) ((condition) ? (void)0 : trial_abort(__FILE__, __LINE__, #condition))
_Noreturn void trial_abort(const char *file, int line, const char *condition);

/* Requires this status of gears_wait, and a message with `part` in it. */
void require_wait(int status, const char *part);
void require_success(void);

/* Shuts down, and requires that no data gear and no record is left. */
void require_nothing_left(void);

/* Waits for a child process, and gives its exit status, or 128 and the signal that ended it. */
int status_of(int child);

/* The program's second argument. */
extern const char *trial_argument;

/* ---- workload.gear and plan_workload.c: each checks every result, and counts its checks ---- */

extern atomic_long checks_passed;
enum { LANGUAGE_CHECKS = 17, DEVICE_CHECKS = 4, PLAN_CHECKS = 3 };

#ifdef GEARS_GENERATOR
__code use_the_language(void);
__code use_the_device(void);
__code run_gear_trial(const char *name);
#endif
void start_workload(bool uses_device);

/* Gives the first error, or 0. It waits for its tasks. */
int use_plans(void);

/* ---- process.gear ---- */

void start_gear_trial(const char *name);

/* Sums 1 to 100 by tasks on every kind of thread, waits, and gives the sum or the negated error. */
long sum_by_tasks(void);

/* Starts a task that holds a worker until release_holder, and comes back once it has begun. */
void start_holder(void);
void release_holder(void);

/* ---- Trials of the embedding program ---- */

void trial_workload(void), trial_sweep(void), trial_long_sort(void), trial_restarts(void);
void trial_fork_when_quiet(void), trial_fork_in_flight(void), trial_fork_beside_threads(void);
void trial_exit_in_flight(void), trial_exit_from_handler(void), trial_interrupt(void), trial_unload(void);
void trial_shrunk_outside(void), trial_own_handler(void), trial_no_handler(void);

/* Maps a file of so many pages of ones, named by trial_argument. */
char *map_pages(size_t pages);

#endif
