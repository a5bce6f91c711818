#include "scheduler/pool/serial_watchdog.h"

#include "base/clock.h"
#include "device/device.h"
#include "scheduler/state/thread_status.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHECK_MILLISECONDS = 20, UNSEEDED_CHECKS = 10, FIRST_IDLE_CHECKS = 50, NOTICE_CHECKS = 500 };

struct timespec watchdog_next_check(void) {
    return clock_deadline(CLOCK_MONOTONIC, CHECK_MILLISECONDS * UINT64_C(1000000));
}

/* On a loaded machine, a thread that computes may get almost no CPU time. The count includes the caller. */
static bool another_thread_can_run(void) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return false;
    int count = 0;
    for (const struct dirent *entry; count < 2 && (entry = readdir(threads));)
        count += *entry->d_name != '.' && thread_is_runnable((pid_t)strtol(entry->d_name, NULL, 10));
    closedir(threads);
    return count == 2;
}

static void count_check(Watchdog *watchdog, bool has_no_progress) {
    const bool is_idle = clock() - watchdog->busy < CLOCKS_PER_SEC / 1000 * CHECK_MILLISECONDS / 10;
    watchdog->checks = has_no_progress ? watchdog->checks + 1 : 0;
    if (has_no_progress && is_idle)
        watchdog->idle_checks += !another_thread_can_run();
    else
        watchdog->idle_checks = 0;
    watchdog->busy = clock();
}

static void give_notice(Watchdog *watchdog, bool is_stuck) {
    if (is_stuck && !watchdog->has_been_stuck)
        fputs(
            "gears: GEARS_SEED: a gear or thread has been blocked for 1 s, so other tasks now run beside it, "
            "and this schedule may not repeat\n",
            stderr);
    if (watchdog->checks != NOTICE_CHECKS || watchdog->has_given_notice) return;
    watchdog->has_given_notice = true;
    fputs("gears: GEARS_SEED runs one gear or thread at a time, and one has now run for 10 s. If it spins "
          "until another task has run, it will never end.\n",
          stderr);
}

/* A seed's schedule must not depend on how long a gear computes, so only an idle process counts as stuck.
 * After the first time, the order is lost anyway. A device job never waits for a held call. */
bool watchdog_is_stuck(Watchdog *watchdog, bool holds_calls, uint64_t releases) {
    count_check(watchdog, holds_calls && watchdog->releases == releases && device_is_quiet());
    watchdog->releases = releases;
    const bool is_stuck = watchdog->idle_checks >= (watchdog->has_been_stuck ? 1 : FIRST_IDLE_CHECKS) ||
                          (!watchdog->has_seed && watchdog->checks >= UNSEEDED_CHECKS);
    if (watchdog->has_seed) give_notice(watchdog, is_stuck);
    watchdog->has_been_stuck |= is_stuck;
    return is_stuck;
}
