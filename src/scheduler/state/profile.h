/* What the runtime has measured of each gear, which decides whether it runs inline. Every field is only a
 * hint or a counter, so relaxed races are harmless. A hint is written only when it changes, since every
 * worker reads its cache line. */
#ifndef GEARS_PROFILE_H
#define GEARS_PROFILE_H

#include "base/clock.h"
#include "base/hints.h"
#include "context/frame/reduce.h"
#include "scheduler/model/estimates.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Below this a task costs less to run than to hand to another core. */
#define CHEAP_TICKS (TICKS_PER_MICROSECOND * 2 / 5)
/* Above this it is not just a few cache misses. */
#define EXPENSIVE_TICKS (3 * TICKS_PER_MICROSECOND)

enum { RUN_HOLDS = 8 }; /* the most data parameters of a gear that runs without a Call */

enum {
    PROFILE_NEEDS_CALL = 1, /* it has a continuation, too many parameters for a frame, or a place to choose */
    PROFILE_WAITS = 2,      /* it may call gears_wait, so no task may be suspended below it on the stack */
    PROFILE_STARTS = 4,
    PROFILE_REDUCES = 8,
    PROFILE_CHEAP = 16,
    PROFILE_BARE = 32,     /* it only computes, and has no reducer, so inline it needs no frame */
    PROFILE_UNTRIED = 64,  /* it calls into other files, and no run has yet shown whether it waits there */
    PROFILE_GUARDED = 128, /* it may wait, calls into other files or has several reducers; see run_gear */
    PROFILE_MAY_WAIT = PROFILE_WAITS | PROFILE_UNTRIED
};

typedef struct GearCosts GearCosts; /* the cost model's */

typedef struct Profile {
    APART atomic_uchar traits;
    atomic_uchar credit;             /* a saturating count: up for a cheap run, down for another */
    atomic_bool is_brief;            /* its last timed run took less than a few changes of thread */
    _Atomic(uint64_t) backoff_until; /* ticks */
    void (*call_body)(const gears_context *context); /* the stub, or unwind_call_stub */
    unsigned reducer_count, inferred_count;
    Reducer *reducers;              /* the declared ones, and then those that a loop may infer */
    _Atomic(float) ticks_per_index; /* when iterated; 0 if not known */
    _Atomic(GearCosts *) costs;     /* NULL until GEARS_ANY has had a choice */
    APART _Atomic(uint64_t) runs[SIDES], nanoseconds[SIDES];
    struct Profile *next;
    char *name;
} Profile;

/* A __gpu gear with a `par for` has an empty kernel. It runs on the host, and gives its place to its loops.
 */
static inline bool gear_places_loops(const gears_gear *gear) {
    return gear->kernel && !gear->kernel->source && !gear->kernel->host;
}

/* NULL until the gear has first been about to run. */
ALWAYS_INLINE Profile *profile_peek(const gears_gear *gear) {
    return __atomic_load_n(gear->profile, __ATOMIC_ACQUIRE);
}

__attribute__((returns_nonnull)) Profile *profile_new(const gears_gear *gear);

ALWAYS_INLINE Profile *profile_of(const gears_gear *gear) {
    Profile *profile = profile_peek(gear);
    return LIKELY(profile) ? profile : profile_new(gear);
}

ALWAYS_INLINE unsigned profile_traits(const Profile *profile) {
    return atomic_load_explicit(&profile->traits, memory_order_relaxed);
}

/* Whether the gear could wait in a touch for what its starter has yet to supply. Once it is seen to touch
 * what it has handed on, it is marked PROFILE_WAITS. */
ALWAYS_INLINE bool gear_may_await_its_starter(const gears_gear *gear) {
    return UNLIKELY(gear->traits & GEARS_GEAR_UNWINDS) && gear->traits & GEARS_GEAR_STARTS &&
           claims_may_await_later_tasks();
}

ALWAYS_INLINE void profile_learn(Profile *profile, unsigned char trait) {
    if (UNLIKELY(!(profile_traits(profile) & trait))) profile->traits |= trait;
}

ALWAYS_INLINE void profile_forget(Profile *profile, unsigned char trait) {
    if (profile_traits(profile) & trait) profile->traits &= (unsigned char)~trait;
}

ALWAYS_INLINE bool profile_is_cheap(const Profile *profile) {
    return profile_traits(profile) & PROFILE_CHEAP;
}

ALWAYS_INLINE bool profile_has_credit(const Profile *profile) {
    return atomic_load_explicit(&profile->credit, memory_order_relaxed);
}

/* A few cheap runs mark a gear cheap. A few others, or one expensive run, unmark it, so that it is queued. */
void profile_note_run(Profile *profile, uint64_t ticks, uint64_t allowance);

/* For a gear that starts tasks, cheap means that none of them delays a worker's next par goto for long. A run
 * that queued its children says nothing of the leaves, so it can only lower the credit. */
void profile_note_recursion(Profile *profile, uint64_t ticks, uint64_t task_count, bool has_queued);

/* In the order in which they were made. */
void profile_each(void (*visit)(const Profile *profile, void *argument), void *argument);

#endif
