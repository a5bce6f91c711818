/* Trials that are gears, so that either program can run them. Each prints what it found. */
#ifndef HARDEN_GEAR_TRIALS_H
#define HARDEN_GEAR_TRIALS_H

#include "trials.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file's list of trials ends by going on to the next file's. */
__code run_depth_trial(const char *name);
#define IS(text) (!strcmp(name, text))

static inline long size_asked(void) { return strtol(trial_argument, NULL, 10); }

static __code show(in long *number) { printf("%ld\n", *number); }
static __code set(out long *number, long value) { *number = value; }
static __code add(inout long *number, long amount) { *number += amount; }
static __code add_gate(inout long *number, in long *gate) { *number += *gate; }
static __code copy(in long *from, out long *to) { *to = *from; }

#endif
