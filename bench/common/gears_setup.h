/* What the Gears sides share. Every call ends the program if it fails. */
#ifndef BENCH_GEARS_SETUP_H
#define BENCH_GEARS_SETUP_H

#include "harness.h"

#include <gears.h>
#include <stdio.h>
#include <string.h>

static inline void set_workers(int workers) {
    if (gears_set_workers(workers) != 0) fail("%s", gears_error());
}

/* Follows workers= and on=, and starts and names the device if it is wanted. */
static inline gears_place start_at_place(void) {
    set_workers(option_workers());
    if (strcmp(option_text("on", "cpu"), "cpu") == 0) return GEARS_CPU;
    const char *name = gears_device_name();
    if (!name) skip(gears_error());
    printf("gpu: %s\n", name);
    return GEARS_GPU;
}

static inline void wait_for_tasks(void) {
    if (gears_wait() != 0) fail("%s", gears_error());
}

#endif
