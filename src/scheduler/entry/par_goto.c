/* par goto. A task is queued, unless running it inline costs no parallelism:
 *  - its gear has lately been cheaper than a handover to another core; or
 *  - it is part of a recursion of short gears, and this worker's deque has a larger part for thieves; or
 *  - there is only one worker.
 * If its data gears are private too, it borrows them, and needs no Call and no claims.
 *
 * When thieves have emptied the deque, the worker is most likely deep in the recursion, where parts are tiny;
 * the large ones are unfinished loops further up its stack. So it *spills*: it queues every part until the
 * stack has unwound, and then reverses them, so that the largest are stolen first. It then works for about as
 * long as that took before it spills again, so a narrow tree is not all queued. */
#include "scheduler/entry/par_goto.h"

#include "context/frame/borrow.h"
#include "context/frame/leases.h"
#include "context/submit/handlers.h"
#include "context/submit/plain_call.h"
#include "context/submit/task_names.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/control/report.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial.h"
#include "scheduler/state/race_finding.h"
#include "scheduler/worker/dispatch.h"
#include "scheduler/worker/throttle.h"

enum { DEEP = 4, MOST_SIBLINGS = 64 };

typedef enum Choice { QUEUE, RUN_HERE, RUN_HERE_TIMED } Choice;

/* ---- Choosing ---- */

static bool must_queue(const gears_clauses *clauses, unsigned slow_paths) {
    if (slow_paths & SLOW_ALWAYS_QUEUE) return true;
    if (slow_paths & SLOW_PRIORITIES && ready_queue_top(&runtime.inbox) > 0) return true;
    return clauses && (clauses->iterates || (unsigned)clauses->place > GEARS_CPU || clauses->priority ||
                       clauses->after_count || clauses->on_failure || clauses->finally || clauses->is_named);
}

static NEVER_INLINE bool spills(Worker *worker, const Frame *frame) {
    if (worker->min_depth != SPILLING) {
        if (clock_ticks() < worker->no_spill_until) return false;
        worker->min_depth = SPILLING;
        worker->spill_from = worker->deque.own_bottom;
        worker->spills_upward = !frame->finish;
    }
    return true;
}

ALWAYS_INLINE Choice choose(const Thread *thread, const gears_gear *gear, unsigned traits,
                            unsigned slow_paths) {
    if (!run_has_stack(thread)) return QUEUE;
    if (slow_paths & SLOW_ONE_WORKER && thread->worker && !(traits & PROFILE_WAITS) &&
        !gear_may_await_its_starter(gear))
        return RUN_HERE;
    if (!(traits & PROFILE_CHEAP)) return QUEUE;
    /* A recursion that waits could be waiting for its starter only by a pending or named data gear. */
    if (UNLIKELY(traits & PROFILE_WAITS) && (!(traits & PROFILE_STARTS) || claims_may_await_later_tasks()))
        return QUEUE;
    if (!(traits & PROFILE_STARTS)) return RUN_HERE_TIMED;
    const Frame *frame = thread->local.frame;
    const bool is_recursion = (frame->context.gear == gear || frame->depth >= DEEP) &&
                              (!frame->children || frame->started < MOST_SIBLINGS);
    Worker *worker = thread->worker;
    if (!worker || !is_recursion) return QUEUE;
    return LIKELY(deque_owner_size(&worker->deque) >= worker->min_depth) || !spills(worker, frame) ? RUN_HERE
                                                                                                   : QUEUE;
}

/* ---- The inline path ---- */

ALWAYS_INLINE uint8_t depth_below(const Frame *frame) { return frame->depth + (frame->depth < UINT8_MAX); }

/* Whether an inline task has ended with no claims, no children and no failure, as most do. */
ALWAYS_INLINE bool has_left_nothing(const Run *run) {
    const Frame *frame = &run->frame;
    return !(run->state.step | frame->has_claims | (uintptr_t)frame->children | (uintptr_t)frame->failure);
}

/* Frees the data gears that such a task made. Returns false if one needs the slow path. */
ALWAYS_INLINE bool free_made_quickly(Local *local, const Frame *frame) {
    for (; local->made_count > frame->first_made; local->made_count--) {
        Data *data = local->made[local->made_count - 1];
        if (UNLIKELY(!data_is_private_to(data, frame) || !data_try_free_quickly(local, data))) return false;
    }
    return true;
}

static NEVER_INLINE void end_with_leftovers(Thread *thread, Run *run, const gears_request *request) {
    Run *parent = CONTAINER_OF(run->frame.outer, Run, frame);
    const int64_t started = parent->frame.children ? parent->frame.started : 0;
    run->frame.request = request;
    run->frame.has_leases = request->leases;
    run_rest(thread, run);
    active_drain(thread);
    if (UNLIKELY(parent->frame.children) && parent->frame.started != started) {
        throttle_count(thread, parent, false);
        throttle_leftovers(thread, parent);
    }
}

ALWAYS_INLINE bool reduces_into_large(const Profile *profile, unsigned traits, const gears_view *views) {
    for (unsigned at = 0, count = traits & PROFILE_GUARDED ? profile->reducer_count : 1; at < count; at++)
        if (UNLIKELY(views[profile->reducers[at].index].bytes > REDUCE_LARGE_BYTES)) return true;
    return false;
}

/* Returns false, having done nothing, if the task needs a Call. */
ALWAYS_INLINE bool start_inline(Thread *thread, const gears_request *request, Profile *profile,
                                unsigned traits, Choice choice, bool is_observed) {
    Local *local = &thread->local;
    Run run;
    const bool is_bare = traits & PROFILE_BARE && !is_observed && borrow_views(local, request, run.views);
    Loan loan = LOAN_BORROWED;
    if (!is_bare && UNLIKELY(!borrow_holds_quickly(local, request, run.holds[0], run.views))) {
        loan = borrow_holds(local, request, run.holds[0], run.views, !is_observed);
        if (loan == LOAN_REFUSED) return false;
    }
    if (traits & PROFILE_REDUCES && reduces_into_large(profile, traits, run.views)) return false;
    if (choice == RUN_HERE_TIMED) inline_timer_begin(&thread->timer);
    thread->inline_count++;
    if (is_bare) {
        request->gear->stub(&(gears_context){request->gear, run.views, request->values});
    } else {
        run.frame.depth = depth_below(local->frame);
        run_enter(thread, &run, request->gear, request->site, request->values);
        run.profile = profile;
        run.may_start = traits & PROFILE_STARTS;
        run.frame.has_claims = loan == LOAN_WITH_CLAIMS;
        run_gear(&run, profile, traits);
        run_bare_step(&run);
        if (LIKELY(has_left_nothing(&run) && free_made_quickly(local, &run.frame)))
            run_leave(thread, &run);
        else
            end_with_leftovers(thread, &run, request);
    }
    if (choice == RUN_HERE_TIMED) inline_timer_end(&thread->timer, profile);
    return true;
}

/* ---- The queued path ---- */

static bool has_large_reducer(const Call *call) {
    for (unsigned index = 0; index < call->gear->data_count; index++)
        if (reducer_is_large(call->gear->data_parameters[index]->mode, call->claims[index].bytes))
            return true;
    return false;
}

static Failure *attach_clauses(Local *local, const gears_clauses *clauses, Call *call, gears_task *name) {
    if (clauses->is_named) call->finish = task_named(local, call->finish, name);
    if (!clauses->on_failure && !clauses->finally) return NULL;
    return handlers_attach(local, clauses, call);
}

/* With any choice but QUEUE, a call that is ready runs at once. */
static NEVER_INLINE Failure *start_queued(Thread *thread, const gears_request *request, Choice choice,
                                          gears_task *name) {
    Local *local = &thread->local;
    Run *parent = run_current(thread);
    if (UNLIKELY(!request_gear(request))) return NULL;
    if (UNLIKELY(!atomic_load_explicit(&runtime.has_started_task, memory_order_relaxed)))
        runtime.has_started_task = true;
    PendingCall pending_call;
    Failure *failure = !serial_is_on() && plain_call_make(local, request, TO_START, &pending_call)
                           ? NULL
                           : pending_call_make(local, request, TO_START, &pending_call);
    if (UNLIKELY(failure)) return failure;
    Call *call = pending_call.call;
    call->finish = frame_count_child(local, &parent->frame);
    call->depth = depth_below(&parent->frame);
    if (UNLIKELY(request->leases))
        call->finish = leases_record(local, request, run_chain_children(parent), call->finish);
    if (UNLIKELY(request->clauses)) failure = attach_clauses(local, request->clauses, call, name);
    OBSERVE(par_goto, (call, request, name ? *name : 0));
    pending_call_submit(local, pending_call);
    if (choice != QUEUE && local->ready == call && !has_large_reducer(call)) {
        local->ready = call->next;
        active_drain(thread);
        dispatch_call(thread, call, RUN_NESTED);
        active_drain(thread);
        throttle_leftovers(thread, parent);
    }
    active_drain(thread);
    if (RACE_FINDING) race_finding_linger(thread);
    throttle_count(thread, parent, choice == RUN_HERE_TIMED);
    OBSERVE(par_goto_end, ());
    if (choice == RUN_HERE_TIMED) inline_timer_suspect(&thread->timer);
    return failure;
}

/* ---- Starting ---- */

Failure *par_goto_check_starter(Thread *thread, Run *parent, const gears_request *request) {
    if (!run_may_hand_on(parent))
        return failure_new(GEARS_MISUSE, request->site,
                           "a meta gear or a __gpu(host) gear cannot start a task");
    if (parent->frame.failure) return failure_retain(parent->frame.failure);
    Failure *failure = NULL;
    if (parent->frame.context.gear) {
        profile_learn(parent->profile, PROFILE_STARTS);
    } else {
        run_mark_stack(thread);
        if (!thread->has_tasks) failure = runtime_enter(thread, &thread->has_tasks);
        /* After a restart, even the first task may run inline. */
        if (!failure && !runtime.has_started_task) runtime.has_started_task = true;
    }
    parent->may_start = !failure;
    return failure;
}

ALWAYS_INLINE Failure *start_by_traits(Thread *thread, const gears_request *request, Profile *profile,
                                       unsigned traits, unsigned slow_paths, gears_task *name) {
    const Choice choice = choose(thread, request->gear, traits, slow_paths);
    if (LIKELY(choice != QUEUE && !(traits & PROFILE_NEEDS_CALL) && !(slow_paths & SLOW_META) &&
               start_inline(thread, request, profile, traits, choice, slow_paths & SLOW_OBSERVED)))
        return NULL;
    return start_queued(thread, request, choice, name);
}

NEVER_INLINE Failure *par_goto(Thread *thread, const gears_request *request, gears_task *name) {
    Run *parent = run_current(thread);
    Failure *failure = parent->may_start ? NULL : par_goto_check_starter(thread, parent, request);
    if (failure) return failure;
    Profile *profile = request->gear ? profile_peek(request->gear) : NULL;
    const unsigned slow_paths = atomic_load_explicit(&runtime.slow_paths, memory_order_relaxed);
    if (!profile || must_queue(request->clauses, slow_paths))
        return start_queued(thread, request, QUEUE, name);
    return start_by_traits(thread, request, profile, profile_traits(profile), slow_paths, name);
}

/* As par_goto. With constants for the commonest kinds of gear, most of the tests fold away. */
ALWAYS_INLINE Failure *start_specialised(Thread *thread, const gears_request *request, gears_task *name) {
    const unsigned slow_paths = atomic_load_explicit(&runtime.slow_paths, memory_order_relaxed);
    Profile *profile;
    if (UNLIKELY(slow_paths & ~(unsigned)SLOW_ONE_WORKER || request->clauses ||
                 !run_current(thread)->may_start || !request->gear ||
                 !(profile = profile_peek(request->gear))))
        return par_goto(thread, request, name);
    const unsigned traits = profile_traits(profile), cheap = traits & PROFILE_CHEAP;
#define START_IF(kind)                                                                                       \
    if ((traits & ~(unsigned)PROFILE_CHEAP) == (kind))                                                       \
    return start_by_traits(thread, request, profile, (kind) | cheap, slow_paths & SLOW_ONE_WORKER, name)
    START_IF(0);
    START_IF(PROFILE_STARTS);
    START_IF(PROFILE_STARTS | PROFILE_REDUCES);
    START_IF(PROFILE_BARE);
    return par_goto(thread, request, name);
}

gears_task gears_par_goto(const gears_request *request) {
    Thread *thread = thread_current();
    gears_task name = 0;
    Failure *failure = start_specialised(thread, request, &name);
    if (UNLIKELY(failure)) runtime_report(thread, failure, NOTICE_UNSEEN);
    return name;
}
