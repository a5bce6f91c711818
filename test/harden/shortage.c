/* An embedding program that runs short of memory or threads. */
#include "inject.h"
#include "trials.h"

#include <gears_standard.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ENOUGH_SWEEPS = 40, RESTARTS = 40, LONG_SORT = 40000 };

static bool uses_device(void) { return strstr(trial_argument, "device"); }

static bool names_a_shortage(const char *message) {
    return strstr(message, "memory") || strstr(message, "allocate") || strstr(message, "thread");
}

/* Gives whether it all ran. A gear that fails may leave another without its supplier. */
static bool run_workload(void) {
    checks_passed = 0;
    start_workload(uses_device());
    int status = gears_wait();
    if (!status && !uses_device()) status = use_plans();
    if (!status) REQUIRE(checks_passed == (uses_device() ? DEVICE_CHECKS : LANGUAGE_CHECKS + PLAN_CHECKS));
    const bool is_plain = !status || status == GEARS_NO_MEMORY || status == GEARS_STALLED;
    REQUIRE(is_plain || (status != GEARS_MISUSE && names_a_shortage(gears_error())));
    return !status;
}

static void recover(void) {
    inject(MEMORY, 0, false);
    inject(THREADS, 0, false);
    /* A device that has failed stays so until it is started again. */
    if (uses_device() && run_workload()) return;
    if (uses_device()) require_nothing_left();
    REQUIRE(run_workload());
}

/* Under INJECT, so that what is allocated once in a process fails too. */
void trial_workload(void) {
    puts(run_workload() ? "done" : "refused");
    recover();
    require_nothing_left();
}

static long sweep(Resource resource, bool persists) {
    for (long nth = 1;; nth++) {
        inject(resource, nth, persists);
        const bool is_done = run_workload(), has_struck = inject_has_struck(resource);
        REQUIRE(is_done || has_struck);
        inject(resource, 0, false);
        if (!is_done) recover();
        if (!uses_device()) require_nothing_left();
        if (!has_struck) return nth - 1;
    }
}

/* The map from addresses to data gears has many parts, each made when first needed. */
static void fill_the_address_map(void) {
    static char bytes[4096];
    for (size_t at = 0; at < sizeof bytes; at++) REQUIRE(gears_wrap(bytes + at, 1));
    for (size_t at = 0; at < sizeof bytes; at++) REQUIRE(!gears_release(bytes + at));
}

static bool sweep_adds_blocks(bool persists) {
    const long blocks = inject_live_blocks();
    REQUIRE(sweep(MEMORY, persists) > 10);
    if (!uses_device()) REQUIRE(sweep(THREADS, persists) > 1);
    recover();
    require_nothing_left();
    return inject_live_blocks() > blocks;
}

/* Tables and thread records stay at their greatest size, but a leak would grow with every sweep. */
void trial_sweep(void) {
    fill_the_address_map();
    for (int persists = 0; persists <= 1; persists++)
        for (int sweeps = 1; sweep_adds_blocks(persists); sweeps++) REQUIRE(sweeps < ENOUGH_SWEEPS);
}

static bool has_each_key_once(const unsigned *keys) {
    bool is_seen[LONG_SORT] = {false};
    for (size_t at = 0; at < LONG_SORT; at++) {
        if (keys[at] >= LONG_SORT || is_seen[keys[at]]) return false;
        is_seen[keys[at]] = true;
    }
    return true;
}

/* Fails the nth allocation, or for 0 one at a new site. Gives whether there was one to fail. */
static bool sort_under_fault(long nth, long *own_failures) {
    static unsigned keys[LONG_SORT];
    for (unsigned at = 0; at < LONG_SORT; at++) keys[at] = at * 7919 % LONG_SORT;
    REQUIRE(gears_wrap(keys, LONG_SORT) && sum_by_tasks() == 5050);
    if (nth)
        inject(MEMORY, nth, false);
    else
        inject_at_new_site();
    gears_sort(keys, NULL);
    const int status = gears_wait();
    const bool has_struck = inject_has_struck(MEMORY);
    inject(MEMORY, 0, false);
    REQUIRE(has_each_key_once(keys) && (status ? names_a_shortage(gears_error()) : keys[7919] == 7919));
    *own_failures += status && strstr(gears_error(), "no memory to copy 40000 keys");
    REQUIRE(!gears_release(keys));
    require_nothing_left();
    return has_struck;
}

/* A sort of several tasks that fails for want of memory loses no key. It allocates two blocks itself: its
 * state, and room for a copy of the keys. */
void trial_long_sort(void) {
    long own_failures = 0, nth = 1;
    while (sort_under_fault(nth, &own_failures)) nth++;
    own_failures = 0;
    while (sort_under_fault(0, &own_failures)) {
    }
    REQUIRE(own_failures == 2);
}

static long count_threads_and_files(void) {
    long threads = 0;
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status);
    for (char line[256]; fgets(line, sizeof line, status);)
        if (!strncmp(line, "Threads:", strlen("Threads:")))
            threads = strtol(line + strlen("Threads:"), NULL, 10);
    const int lowest_free_descriptor = fileno(status);
    fclose(status);
    return threads + lowest_free_descriptor;
}

void trial_restarts(void) {
    fill_the_address_map();
    recover();
    require_nothing_left();
    const long blocks = inject_live_blocks(), held = count_threads_and_files();
    for (int restart = 0; restart < RESTARTS; restart++) {
        REQUIRE(!gears_set_workers(1 + restart % 4));
        recover();
        require_nothing_left();
    }
    REQUIRE(inject_live_blocks() < blocks + RESTARTS);
    /* A thread that has been joined may still be listed for a moment. */
    for (int tries = 0; count_threads_and_files() > held; tries++) REQUIRE(tries < 1000 && !usleep(1000));
}
