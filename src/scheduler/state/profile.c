#include "scheduler/state/profile.h"

#include "base/memory.h"
#include "context/frame/unwind.h"

#include <pthread.h>

/* Profiles last as long as the process, since the gears point at them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Profile *first, **last_link = &first;

enum { CREDIT_TO_BE_CHEAP = 3, MOST_CREDIT = 6 };
#define LONGEST_BACKOFF (20000 * TICKS_PER_MICROSECOND)
#define BRIEF_TICKS (200 * TICKS_PER_MICROSECOND)
#define LONG_PART_TICKS (10 * TICKS_PER_MICROSECOND)

static void change_credit(Profile *profile, int change) {
    const int credit = atomic_load_explicit(&profile->credit, memory_order_relaxed);
    const int now = credit + change < 0 ? 0 : credit + change > MOST_CREDIT ? MOST_CREDIT : credit + change;
    if (now != credit) atomic_store_explicit(&profile->credit, (unsigned char)now, memory_order_relaxed);
    if (now >= CREDIT_TO_BE_CHEAP && !profile_is_cheap(profile) &&
        clock_ticks() >= atomic_load_explicit(&profile->backoff_until, memory_order_relaxed))
        profile_learn(profile, PROFILE_CHEAP);
    if (!now) profile_forget(profile, PROFILE_CHEAP);
}

/* Back-off: a gear that is only sometimes expensive would otherwise be marked cheap again just in time for
 * its next expensive run. Queueing its cheap runs meanwhile costs at most a few times what that run did. A
 * gear that is always expensive has no credit, so the shared cache line is not written. */
static void back_off(Profile *profile, uint64_t ticks) {
    if (!profile_has_credit(profile)) return;
    const uint64_t until = clock_ticks() + (2 * ticks < LONGEST_BACKOFF ? 2 * ticks : LONGEST_BACKOFF);
    if (until > atomic_load_explicit(&profile->backoff_until, memory_order_relaxed))
        atomic_store_explicit(&profile->backoff_until, until, memory_order_relaxed);
}

void profile_note_run(Profile *profile, uint64_t ticks, uint64_t allowance) {
    if (UNLIKELY(atomic_load_explicit(&profile->is_brief, memory_order_relaxed) != (ticks < BRIEF_TICKS)))
        atomic_store_explicit(&profile->is_brief, ticks < BRIEF_TICKS, memory_order_relaxed);
    if (ticks >= EXPENSIVE_TICKS) back_off(profile, ticks);
    change_credit(profile, ticks >= EXPENSIVE_TICKS          ? -MOST_CREDIT
                           : ticks < CHEAP_TICKS + allowance ? 1
                                                             : -1);
}

void profile_note_recursion(Profile *profile, uint64_t ticks, uint64_t task_count, bool has_queued) {
    if (ticks >= task_count * LONG_PART_TICKS * (has_queued ? 20 : 1))
        change_credit(profile, ticks >= task_count * LONG_PART_TICKS * 20 && !has_queued ? -MOST_CREDIT : -1);
    else if (!has_queued)
        change_credit(profile, 1);
}

static void find_reducers(const gears_gear *gear, Profile *profile) {
    for (unsigned index = 0; index < gear->data_count; index++) {
        if (!mode_reduces(gear->data_parameters[index]->mode) || gear->data_parameters[index]->is_passed)
            continue;
        profile->reducers = memory_resize(profile->reducers, ++profile->reducer_count * sizeof(Reducer));
        profile->reducers[profile->reducer_count - 1] = reducer_of(gear, index);
    }
    for (unsigned at = 0; gear->loop && at < gear->loop->fold_count; at++) {
        const gears_fold *fold = &gear->loop->folds[at];
        if (!fold->reduction) continue;
        const unsigned last = profile->reducer_count + profile->inferred_count++;
        profile->reducers = memory_resize(profile->reducers, (last + 1) * sizeof(Reducer));
        profile->reducers[last] = reducer_of_reduction(fold->reduction, fold->view);
    }
}

static unsigned traits_of(const gears_gear *gear, const Profile *profile) {
    unsigned traits = profile->reducer_count ? PROFILE_REDUCES : 0;
    if (gear->continuation_count || gear->data_count > RUN_HOLDS) traits |= PROFILE_NEEDS_CALL;
    if (gear->kernel && !gear->kernel->source) traits |= PROFILE_NEEDS_CALL;
    if (gear->traits & GEARS_GEAR_ONLY_COMPUTES && !(gear->traits & GEARS_GEAR_UNWINDS) && !traits)
        traits |= PROFILE_BARE;
    if (gear->traits & GEARS_GEAR_WAITS) traits |= PROFILE_WAITS;
    /* Its touch may wait for a key, even in the program's first use of one. */
    if (gear->traits & GEARS_GEAR_UNWINDS && gear->traits & GEARS_GEAR_TAKES) traits |= PROFILE_WAITS;
    if (gear->traits & GEARS_GEAR_CALLS_UNKNOWN) traits |= PROFILE_UNTRIED;
    if (gear->traits & GEARS_GEAR_STARTS) traits |= PROFILE_STARTS;
    if (traits & PROFILE_MAY_WAIT || profile->reducer_count > 1) traits |= PROFILE_GUARDED;
    return traits;
}

Profile *profile_new(const gears_gear *gear) {
    pthread_mutex_lock(&lock);
    Profile *profile = profile_peek(gear);
    if (!profile) {
        profile = memory_new(sizeof *profile);
        profile->call_body = gear->traits & GEARS_GEAR_UNWINDS ? unwind_call_stub : gear->stub;
        find_reducers(gear, profile);
        atomic_init(&profile->traits, (unsigned char)traits_of(gear, profile));
        profile->name = memory_copy_text(gear->name);
        *last_link = profile;
        last_link = &profile->next;
        __atomic_store_n(gear->profile, profile, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    return profile;
}

void profile_each(void (*visit)(const Profile *profile, void *argument), void *argument) {
    pthread_mutex_lock(&lock);
    for (const Profile *profile = first; profile; profile = profile->next) visit(profile, argument);
    pthread_mutex_unlock(&lock);
}
