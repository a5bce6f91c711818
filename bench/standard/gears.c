/* The standard gears' CPU forms, started from C on memory that the program already has. */
#include "contest.h"
#include "gears_setup.h"

#include <gears_standard.h>

static const gears_options on_cpu = {.place = GEARS_CPU};

static void sort(uint32_t *keys, size_t count) {
    gears_sort(gears_wrap(keys, count), &on_cpu);
    if (gears_wait() || gears_release(keys)) fail("%s", gears_error());
}

static void scan(const uint32_t *from, uint32_t *to, size_t count) {
    gears_inclusive_scan(gears_wrap(from, count), gears_wrap(to, count), &on_cpu);
    if (gears_wait() || gears_release(from) || gears_release(to)) fail("%s", gears_error());
}

int main(int argc, char **argv) { return run_contest(argc, argv, &(Contestant){set_workers, sort, scan}); }
