/* Sharing a spawn costs as much as a hundred that stay private, so each thread has a budget of time for it.
 * While it has plenty it shares every spawn, as classic work stealing would; that lasts if they are long.
 * Below that it shares only for idle workers, and with none left thieves must wait. */
#include "scheduler/entry/sharing.h"

#include "base/memory.h"
#include "context/frame/handed_on.h"
#include "context/frame/reduce.h"
#include "scheduler/entry/par_goto.h"
#include "scheduler/entry/wait.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/state/run_state.h"

#include <string.h>

#define MOST_BUDGET (800 * TICKS_PER_MICROSECOND)
#define RESERVED_BUDGET (100 * TICKS_PER_MICROSECOND)
#define COST_IF_WANTED (4 * TICKS_PER_MICROSECOND)
#define COST_OTHERWISE (40 * TICKS_PER_MICROSECOND)

/* ---- Reducers ---- */

typedef void ReducerStep(const Reducer *reducer, gears_view *view, gears_spawn_copy *copy);

static void each_reducer(gears_spawn *spawn, ReducerStep *step) {
    const gears_spawn_kind *kind = gears_kind_of_spawn(spawn);
    if (!kind->reducing) return;
    const Profile *profile = profile_of(kind->reducing);
    gears_spawn_copy *copy = (gears_spawn_copy *)(void *)((char *)spawn + kind->size);
    for (const Reducer *at = profile->reducers; at < profile->reducers + profile->reducer_count; at++)
        step(at, (gears_view *)(spawn + 1) + at->index, --copy);
}

static void begin_copy(const Reducer *reducer, gears_view *view, gears_spawn_copy *copy) {
    copy->into = view->address;
    view->address = copy->elements;
    reducer_fill(reducer, copy->elements, view->bytes);
}

static void end_copy(const Reducer *reducer, gears_view *view, gears_spawn_copy *copy) {
    reducer_combine(reducer, copy->into, copy->elements, view->bytes);
}

/* ---- Data gears that outlast a spawn ---- */

typedef struct Made {
    uint32_t count;
    Data *all[];
} Made;

/* NULL for a spawn of another kind. */
static Made **made_by(gears_spawn *spawn) {
    return gears_kind_of_spawn(spawn)->task->stub == gears_run_making_spawn ? (Made **)(spawn + 1) : NULL;
}

void gears_run_making_spawn(const gears_context *context) {
    gears_spawn *spawn;
    memcpy((void *)&spawn, context->values, sizeof(gears_spawn *));
    gears_run_spawn(context);
    Local *local = &this_thread->local;
    const uint32_t first = local->frame->first_made, count = local->made_count - first;
    if (!count) return;
    Made *made = *made_by(spawn) = memory_new(sizeof *made + count * sizeof(Data *));
    while (made->count < count) {
        Data *data = made->all[made->count] = local->made[first + made->count];
        data_set_private_to(data, NULL);
        made->count++;
    }
    local->made_count = first;
}

static void adopt_made(Local *local, Made *made) {
    for (uint32_t at = 0; at < made->count; at++) {
        Data *data = made->all[at];
        const bool is_in_gear = local->frame->context.gear;
        const bool is_private = !data_flags(data) && !data->is_handed_on;
        if (is_in_gear || is_private) {
            frame_adopt(local, data);
        } else {
            root_keep(data);
            frame_end_maker(local, data, NULL);
        }
        if (is_private) continue;
        data_set_private_to(data, NULL);
        if (data_flags(data) & DATA_IRREGULAR)
            handed_on_note_root(local, local->frame, data, GEARS_INOUT, is_in_gear);
    }
    memory_free(made);
}

/* ---- One spawn ---- */

static Run *owner_of(const Thread *thread, const gears_spawn *spawn) {
    Frame *frame = thread->local.frame;
    while ((uintptr_t)frame->first_spawn > (uintptr_t)spawn) frame = frame->outer;
    return CONTAINER_OF(frame, Run, frame);
}

/* Its Task is below the owner's children without counting there, since the sync takes its failure. */
Failure *sharing_next(Thread *thread, const gears_argument *arguments) {
    gears_spawn *spawn = (gears_spawn *)(void *)gears_spawns.looked_at;
    const gears_spawn_kind *kind = gears_kind_of_spawn(spawn);
    gears_spawns.looked_at += kind->size;
    if (spawn->state & GEARS_SPAWN_FLAGS) return NULL;
    Local *local = &thread->local;
    Run *owner = owner_of(thread, spawn);
    const gears_request request = {
        .gear = kind->task, .site = &kind->site, .arguments = arguments, .values = (const void *)&spawn};
    PendingCall pending_call;
    /* What a gear spawned before it failed still runs. */
    const bool may_start =
        owner->may_start || (owner->frame.failure && owner->frame.outer && run_may_hand_on(owner));
    Failure *failure = may_start ? NULL : par_goto_check_starter(thread, owner, &request);
    if (!failure) failure = pending_call_make(local, &request, TO_START, &pending_call);
    if (failure) return failure;
    if (UNLIKELY(!runtime.has_started_task)) runtime.has_started_task = true;
    each_reducer(spawn, begin_copy);
    if (made_by(spawn)) *made_by(spawn) = NULL;
    spawn->state |= GEARS_SPAWN_SHARED;
    spawn->task = pending_call.call->finish = task_open(local, frame_children(local, &owner->frame));
    pending_call.call->depth = owner->frame.depth;
    OBSERVE(par_goto, (pending_call.call, &request, 0));
    pending_call_submit(local, pending_call);
    active_drain(thread);
    OBSERVE(par_goto_end, ());
    return NULL;
}

void gears_run_spawn(const gears_context *context) {
    const gears_spawn *spawn;
    memcpy((void *)&spawn, context->values, sizeof(gears_spawn *));
    spawn_mark_floor();
    gears_kind_of_spawn(spawn)->run(spawn);
}

Failure *sharing_await(Thread *thread, gears_spawn *spawn) {
    Failure *failure =
        wait_for_task(thread, spawn->task, &(Touch){&gears_kind_of_spawn(spawn)->site, false, NULL});
    each_reducer(spawn, end_copy);
    if (made_by(spawn) && *made_by(spawn)) adopt_made(&thread->local, *made_by(spawn));
    spawn->state ^= GEARS_SPAWN_SHARED | GEARS_SPAWN_TAKEN;
    return failure;
}

/* ---- How many ---- */

void sharing_up_to(Thread *thread, const char *end) {
    while (gears_spawns.looked_at < end) failure_release(sharing_next(thread, NULL));
}

Failure *sharing_await_frame(Thread *thread) {
    Failure *failure = NULL;
    sharing_up_to(thread, gears_spawns.top);
    for (char *at = sharing_base(thread, thread->local.frame->first_spawn); at < gears_spawns.top;) {
        gears_spawn *spawn = (gears_spawn *)(void *)at;
        at += gears_kind_of_spawn(spawn)->size;
        if (spawn->state & GEARS_SPAWN_SHARED) failure_add(&failure, sharing_await(thread, spawn));
    }
    return failure;
}

void sharing_abandon_recursions(const Thread *thread) {
    for (char *at = sharing_base(thread, NULL); gears_spawns.top && at < gears_spawns.top;) {
        gears_spawn *spawn = (gears_spawn *)(void *)at;
        const gears_spawn_kind *kind = gears_kind_of_spawn(spawn);
        if (kind->is_recursive) spawn->state = (size_t)kind | GEARS_SPAWN_TAKEN;
        at += kind->size;
    }
}

/* Moves `looked_at` on to the oldest private spawn, if there is one. */
static bool find_private(void) {
    while (gears_spawns.looked_at < gears_spawns.top) {
        const gears_spawn *spawn = (gears_spawn *)(void *)gears_spawns.looked_at;
        if (!(spawn->state & GEARS_SPAWN_FLAGS)) return true;
        gears_spawns.looked_at += gears_kind_of_spawn(spawn)->size;
    }
    return false;
}

/* No thief can ask a thread that has no worker, so its spawns are never quick, and are better run by others.
 */
static bool is_wanted(const Worker *worker) {
    return !worker || deque_owner_size(&worker->deque) <= sleep_idle_count();
}

/* What the next would take from the budget, or 0 if it is not to be shared. */
static uint64_t cost_of_next(const Thread *thread, uint64_t now) {
    const uint64_t paid_until = thread->spawns.paid_until;
    if (is_wanted(thread->worker)) return paid_until + COST_IF_WANTED <= now ? COST_IF_WANTED : 0;
    return paid_until + COST_OTHERWISE + RESERVED_BUDGET <= now ? COST_OTHERWISE : 0;
}

void sharing_serve(Thread *thread) {
    SpawnMemory *memory = &thread->spawns;
    Worker *worker = thread->worker;
    if (sharing_is_total()) {
        sharing_up_to(thread, gears_spawns.top);
        return;
    }
    if (!worker || worker_count() > 1) {
        const uint64_t now = clock_ticks();
        if (memory->paid_until + MOST_BUDGET < now) memory->paid_until = now - MOST_BUDGET;
        for (uint64_t cost; (cost = cost_of_next(thread, now)); memory->paid_until += cost) {
            if (!find_private()) return;
            failure_release(sharing_next(thread, NULL));
        }
    }
    if (!worker) return;
    spawn_requests_await(&worker->spawn_requests, memory->end - GEARS_MOST_QUICK_SPAWN_BYTES,
                         memory->paid_until + COST_IF_WANTED);
    /* A worker that sleeps cannot ask. */
    if (deque_is_empty(&worker->deque)) sleep_notify();
}
