/* What the programs for GEARS_CHECK share. */
#ifndef CHECK_H
#define CHECK_H

#include "../lib/cases.h"

#include <stdio.h>

static volatile int sink;

static __code fill(out int *p, int value) {
    for (size_t i = 0; i < gears_count(p); i++) p[i] = value;
}

static __code stop_short(out int *p) {
    for (size_t i = 0; i + 1 < gears_count(p); i++) p[i] = 1;
}

static __code look(in int *p) { sink = p[0]; }
static __code add(inout int *p) { p[0]++; }

static __code total(in int *p) {
    long sum = 0;
    for (size_t i = 0; i < gears_count(p); i++) sum += p[i];
    printf("%ld\n", sum);
}

#endif
