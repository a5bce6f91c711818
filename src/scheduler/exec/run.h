/* Runs a task's chain of gears on this thread. A trampoline calls each stub in turn, so the stack does not
 * grow. */
#ifndef GEARS_RUN_H
#define GEARS_RUN_H

#include "scheduler/state/run_state.h"

/* As run_enter, for a ready call. `holds` and `views` have room for its data parameters. */
void run_enter_call(Thread *thread, Run *run, Call *call, Hold *holds, gears_view *views);

ALWAYS_INLINE void run_between_copies(Run *run, const Reducer *reducers, PrivateCopy *copies, unsigned count,
                                      void (*stub)(const gears_context *context)) {
    for (unsigned at = 0; at < count; at++) reduce_begin(&run->frame, &reducers[at], &copies[at]);
    if (LIKELY(!run->frame.failure)) stub(&run->frame.context);
    for (unsigned at = 0; at < count; at++) reduce_end(&run->frame, &reducers[at], &copies[at]);
}

void run_gear_in_general(Run *run, const Profile *profile);

/* Runs the body of the frame's gear, which has this profile. */
ALWAYS_INLINE void run_gear(Run *run, const Profile *profile, unsigned traits) {
    if (run_is_observed() || UNLIKELY(traits & PROFILE_GUARDED))
        run_gear_in_general(run, profile);
    else if (traits & PROFILE_REDUCES)
        run_between_copies(run, profile->reducers, &run->only_copy, 1, profile->call_body);
    else
        profile->call_body(&run->frame.context);
}

/* If the body ended with a goto to a gear that only computes, and that can run on its holds, runs it. */
ALWAYS_INLINE void run_bare_step(Run *run) {
    if (run->state.step != STEP_BARE) return;
    run->state.step = STEP_END;
    run->next_gear->stub(&(gears_context){run->next_gear, run->bare_views, run->values});
}

/* After the first stub: follows direct gotos, then ends the chain or submits its next call, and leaves
 * `run`. */
void run_rest(Thread *thread, Run *run);

/* Runs an admitted call that is not a loop, and its chain. Ready calls are left in thread->local.ready. */
void run_chain(Thread *thread, Call *call, Nesting nesting);

/* Whether a call may run nested in a suspended gear. */
ALWAYS_INLINE bool run_may_nest(const Call *call) {
    return !(profile_traits(profile_of(call->gear)) & PROFILE_WAITS) &&
           !gear_may_await_its_starter(call->gear);
}

/* The two steps that end a call with no goto. The second takes over the failure. */
void run_release_claims(Thread *thread, Call *call, Failure *failure);
void run_finish_call(Thread *thread, Call *call, Failure *failure);

ALWAYS_INLINE void run_conclude(Thread *thread, Call *call, Failure *failure) {
    run_release_claims(thread, call, failure);
    run_finish_call(thread, call, failure);
}

void run_flush_finished(Thread *thread);

/* For a run that is ending the process from its body: ends its claims, and makes the children of the whole
 * chain its own, so that gears_wait covers them. */
void run_prepare_last_wait(Thread *thread, Run *run);

/* The call whose join goto waits for these children, or NULL. */
Call *run_joiner_of(const Task *task);

#endif
