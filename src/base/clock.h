/* Time: a cheap tick counter for the scheduler's estimates, and the monotonic clock for measurements. */
#ifndef GEARS_CLOCK_H
#define GEARS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NANOSECONDS_IN_SECOND UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_IN_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_nanoseconds(void) { return clock_read(CLOCK_MONOTONIC); }

/* What the clock will show after so long, for a timed wait. */
static inline struct timespec clock_deadline(clockid_t clock, uint64_t nanoseconds) {
    const uint64_t end = clock_read(clock) + nanoseconds;
    return (struct timespec){(time_t)(end / NANOSECONDS_IN_SECOND), (long)(end % NANOSECONDS_IN_SECOND)};
}

/* For less than a second. A signal may cut it short. */
static inline void clock_nap(long microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

/* Changes every few milliseconds, and costs a fraction of the others. */
static inline long clock_coarse(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_nsec;
}

#if defined(__x86_64__)
/* Time-stamp counters run at 2 to 4 GHz. That is near enough for a guess, and needs no calibration. */
#define TICKS_PER_MICROSECOND UINT64_C(2500)
static inline uint64_t clock_ticks(void) { return __builtin_ia32_rdtsc(); }
#else
#define TICKS_PER_MICROSECOND UINT64_C(1000)
static inline uint64_t clock_ticks(void) { return clock_nanoseconds(); }
#endif

#endif
