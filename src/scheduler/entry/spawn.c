/* The slow paths of a spawn and a sync; see gears_spawn.h. */
#include "scheduler/control/lifecycle.h"
#include "scheduler/entry/lifetimes.h"
#include "scheduler/entry/sharing.h"
#include "scheduler/entry/wait.h"
#include "scheduler/state/run_state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_BYTES = 4 << 20 }; /* only the pages in use are touched */

/* Without that memory, each spawn is run at once. */
static Thread *thread_with_stack(void) {
    Thread *thread = thread_current();
    SpawnMemory *memory = &thread->spawns;
    if (LIKELY(gears_spawns.top)) return thread;
    if (!memory->first) memory->first = aligned_alloc(_Alignof(gears_spawn), STACK_BYTES);
    memory->end = memory->first ? memory->first + STACK_BYTES : NULL;
    gears_spawns.top = gears_spawns.looked_at = memory->first;
    return thread;
}

static void run_private(Thread *thread, const char *base, const char *end) {
    for (const char *at = base; at < end;) {
        gears_spawn *spawn = (gears_spawn *)(void *)at;
        const gears_spawn_kind *kind = gears_kind_of_spawn(spawn);
        const bool was_private = !(spawn->state & GEARS_SPAWN_FLAGS);
        at += kind->size;
        if (!was_private) continue;
        spawn->state |= GEARS_SPAWN_TAKEN;
        if (!gears_may_spawn_quickly()) sharing_serve(thread);
        kind->run(spawn);
    }
}

static void sync_from(Thread *thread, char *base) {
    char *const end = gears_spawns.top;
    run_private(thread, base, end);
    Failure *failure = NULL;
    for (char *at = base; at < end;) {
        gears_spawn *spawn = (gears_spawn *)(void *)at;
        at += gears_kind_of_spawn(spawn)->size;
        if (!(spawn->state & GEARS_SPAWN_SHARED)) continue;
        /* A task that the wait runs here starts by sharing. */
        if (thread->worker) spawn_requests_make(&thread->worker->spawn_requests);
        failure_add(&failure, sharing_await(thread, spawn));
    }
    gears_spawns.top = base;
    if (gears_spawns.looked_at > base) gears_spawns.looked_at = base;
    if (UNLIKELY(failure)) lifetimes_fail(thread, failure);
}

char *gears_sync_slowly(char *base) {
    const int error = errno;
    Thread *thread = thread_with_stack();
    base = sharing_base(thread, base);
    sync_from(thread, base);
    wait_leave_if_done(thread);
    errno = error;
    return base;
}

static bool has_room(const Thread *thread, size_t size) {
    return gears_spawns.top && size <= (size_t)(thread->spawns.end - gears_spawns.top);
}

/* As a par goto does, for one that is no part of a recursion. */
static bool has_run_inline(Thread *thread, const gears_spawn *spawn) {
    const gears_spawn_kind *kind = gears_kind_of_spawn(spawn);
    Profile *profile = profile_peek(kind->task);
    const bool is_alone = thread->worker && worker_count() == 1;
    if (sharing_is_total() || !(is_alone || (profile && profile_is_cheap(profile)))) return false;
    if (!is_alone) inline_timer_begin(&thread->timer);
    kind->run(spawn);
    if (!is_alone) inline_timer_end(&thread->timer, profile);
    return true;
}

/* One that cannot be a task, as in a meta gear, is still a call. */
static void share_at_once(Thread *thread, char *base, gears_spawn *spawn, const gears_argument *arguments) {
    sharing_up_to(thread, (char *)spawn);
    Failure *failure = sharing_next(thread, arguments);
    if (LIKELY(!failure)) return;
    if (arguments && run_may_hand_on(run_current(thread))) {
        spawn->state |= GEARS_SPAWN_TAKEN;
        lifetimes_fail(thread, failure);
        return;
    }
    failure_release(failure);
    sync_from(thread, base);
}

char *gears_spawn_slowly(char *base, const gears_spawn *spawn, const gears_argument *arguments) {
    const int error = errno;
    Thread *thread = thread_with_stack();
    const gears_spawn_kind *kind = gears_kind_of_spawn(spawn);
    const bool is_lazy = kind->is_recursive && !arguments;
    base = sharing_base(thread, base);
    if (!is_lazy && !arguments && has_run_inline(thread, spawn)) return base;
    if (UNLIKELY(!has_room(thread, kind->size))) sync_from(thread, base);
    if (LIKELY(has_room(thread, kind->size))) {
        gears_spawn *copy = memcpy(gears_spawns.top, spawn, kind->size);
        gears_spawns.top += kind->size;
        if (is_lazy)
            sharing_serve(thread);
        else
            share_at_once(thread, base, copy, arguments);
    } else {
        Failure *failure = arguments ? wait_for_tasks(thread) : NULL;
        if (failure) lifetimes_fail(thread, failure);
        kind->run(spawn);
    }
    errno = error;
    return base;
}

int gears_block_was_given(const char *base, const gears_spawn_kind *kind, size_t offset, size_t pitch_offset,
                          gears_window used, gears_pitch pitch) {
    const Block wanted = {used.first, used.bytes, {pitch.row, pitch.plane}};
    for (int left = GEARS_MOST_SEARCHED_SPAWNS; base < gears_spawns.top; left--) {
        const gears_spawn_kind *own = gears_kind_of_spawn((const void *)base);
        if (!left) return true;
        if (own == kind) {
            const gears_window *span = (const void *)(base + offset);
            const gears_pitch rows =
                pitch_offset ? *(const gears_pitch *)(const void *)(base + pitch_offset) : (gears_pitch){0};
            if (blocks_overlap(&wanted, &(Block){span->first, span->bytes, {rows.row, rows.plane}}))
                return true;
        }
        base += own->size;
    }
    return false;
}
