/* Decides, by periodic checks, whether a serial run is stuck: what runs is waiting for a held call. */
#ifndef GEARS_SERIAL_WATCHDOG_H
#define GEARS_SERIAL_WATCHDOG_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* All zeros but `has_seed` to begin with. */
typedef struct Watchdog {
    bool has_seed, has_been_stuck, has_given_notice;
    uint64_t releases;
    unsigned checks, idle_checks;
    clock_t busy;
} Watchdog;

/* On the monotonic clock. */
struct timespec watchdog_next_check(void);

/* One check. `releases` counts the calls that have been released. */
bool watchdog_is_stuck(Watchdog *watchdog, bool holds_calls, uint64_t releases);

#endif
