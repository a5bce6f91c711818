#include "debug/guards.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "debug/arming.h"
#include "debug/bans.h"
#include "debug/overlays.h"
#include "debug/traps.h"
#include "debug/watchpoints.h"

/* Each stretch may split a mapping twice, and Linux allows a process about 65,000. */
enum { MOST_STRETCHES = 8192, MOST_STRETCHES_A_GUARD = 64 };

_Thread_local Body *body_current;

static SpinLock lock;
static _Thread_local volatile bool is_locked_here FIXED_TLS;
static size_t stretch_count;

void guards_lock(void) {
    traps_catch_system_calls(false);
    is_locked_here = true;
    spin_lock(&lock);
}

void guards_unlock(void) {
    const bool has_overlays = body_current && overlays_are_laid(body_current);
    spin_unlock(&lock);
    is_locked_here = false;
    traps_catch_system_calls(has_overlays);
}

bool guards_are_locked_here(void) { return is_locked_here; }

/* ---- The records ---- */

static void end_bans(Guard *guard) {
    if (guard_is_armed(guard)) arming_disarm(guard->watch);
    overlays_forget(guard);
    range_set_clear(&guard->no_write);
    range_set_clear(&guard->no_touch);
    stretch_count -= guard->stretches;
    guard->stretches = guard->handover_count = 0;
    arming_make_fresh(guard);
}

static void drop(Guard *guard) {
    end_bans(guard);
    Guard **link = &guard->watch->guards;
    while (*link != guard) link = &(*link)->next_on_data;
    *link = guard->next_on_data;
    *(guard->older ? &guard->older->newer : &guard->body->oldest) = guard->newer;
    *(guard->newer ? &guard->newer->older : &guard->body->newest) = guard->older;
    memory_free(guard);
}

static void destroy_watch(Attachment *base) {
    Watch *watch = CONTAINER_OF(base, Watch, base);
    guards_lock();
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): drop unlinks it
    while (watch->guards) drop(watch->guards);
    guards_unlock();
    memory_free(watch);
}

bool guard_has_company(const Guard *guard) {
    for (const Guard *other = guard->watch->guards; other; other = other->next_on_data)
        if (other != guard && !other->body->is_paused) return true;
    return false;
}

static Watch *find_watch(const Data *data) {
    const DataExtra *extra = data_find_extra(data);
    return extra && extra->watch ? CONTAINER_OF(extra->watch, Watch, base) : NULL;
}

static Watch *watch_of(Data *data) {
    Watch *watch = find_watch(data);
    if (watch) return watch;
    const uintptr_t first = (uintptr_t)data->memory, end = first + data->bytes;
    const bool has_own_pages = data->storage == STORAGE_PAGES || data->storage == STORAGE_MAPPED;
    watch = memory_new(sizeof *watch);
    *watch = (Watch){.base = {destroy_watch},
                     .data = data,
                     .pages = has_own_pages ? pages_around(first, end) : pages_within(first, end)};
    data_extra(data)->watch = &watch->base;
    return watch;
}

static Guard *guard_of(Body *body, Data *data) {
    Watch *watch = watch_of(data);
    Guard *guard = watch->guards;
    while (guard && guard->body != body) guard = guard->next_on_data;
    if (guard) return guard;
    guard = memory_new(sizeof *guard);
    *guard = (Guard){.body = body, .watch = watch, .next_on_data = watch->guards, .older = body->newest};
    *(body->newest ? &body->newest->newer : &body->oldest) = guard;
    return watch->guards = body->newest = guard;
}

Guard *guards_enter(Body *body, Data *data) {
    Guard *guard = guard_of(body, data);
    guard->is_parameter = true;
    arming_disarm(guard->watch);
    return guard;
}

void guards_note_unwritten(Data *data, const Unwritten *unwritten) { watch_of(data)->unwritten = *unwritten; }

void guards_watch_unwritten(Guard *guard, const Range *range) {
    const Span span = unwritten_within(&guard->watch->unwritten, range);
    if (!span.bytes) return;
    overlays_add(guard, bans_pages_around(guard->watch, span), true);
    arming_make_stale(guard);
}

void guards_lift(const Data *data) {
    Watch *watch = find_watch(data);
    if (watch) arming_disarm(watch);
}

/* ---- Bans ---- */

static void forget_oldest_bans(Body *body, const Guard *kept) {
    for (Guard *guard = body->oldest, *newer; guard && stretch_count >= MOST_STRETCHES; guard = newer) {
        newer = guard->newer;
        if (guard != kept && !guard->is_parameter) drop(guard);
    }
}

static bool is_banned(const Guard *guard, const Handover *handover) {
    return range_set_covers(handover->allows_reading ? &guard->no_write : &guard->no_touch,
                            handover->span.offset, handover->span.bytes);
}

static void overlay_ends(Guard *guard, Span span) {
    if (span.offset) overlays_add(guard, bans_pages_around(guard->watch, (Span){span.offset, 1}), false);
    if (span.offset + span.bytes < guard->watch->data->bytes)
        overlays_add(guard, bans_pages_around(guard->watch, (Span){span.offset + span.bytes - 1, 1}), false);
}

static void add_ban(Guard *guard, const Handover *handover) {
    const Span span = handover->span;
    arming_verify(guard);
    if (range_set_add(&guard->no_write, span.offset, span.bytes) && !handover->allows_reading)
        range_set_add(&guard->no_touch, span.offset, span.bytes);
    stretch_count -= guard->stretches;
    stretch_count += guard->stretches = bans_count_stretches(guard);
    arming_extend(guard, span);
}

static Span span_around(Span a, Span b) {
    if (!a.bytes) return b;
    const size_t first = smaller(a.offset, b.offset);
    return (Span){first, larger(a.offset + a.bytes, b.offset + b.bytes) - first};
}

void guards_ban(Body *body, Data *data, const Handover *handover) {
    Guard *guard = guard_of(body, data);
    if (!handover->allows_reading) guard->lent = span_around(guard->lent, handover->span);
    if (!is_banned(guard, handover)) {
        if (guard->stretches >= MOST_STRETCHES_A_GUARD) end_bans(guard);
        forget_oldest_bans(body, guard);
        if (stretch_count >= MOST_STRETCHES) return;
        add_ban(guard, handover);
    }
    guard->handovers[guard->handover_count++ % REMEMBERED_HANDOVERS] = *handover;
    overlay_ends(guard, handover->span);
}

void guards_pause(Body *body) {
    overlays_lift_all(body);
    watchpoints_clear();
    body->is_paused = true;
}

void guards_resume(Body *body) {
    body->is_paused = false;
    if (body->stale || body->overlay_count) traps_take_signals();
    arming_resume(body);
    overlays_begin(body);
    watchpoints_set(body);
}

void guards_end_bans(Body *body) {
    guards_pause(body);
    for (Guard *guard = body->newest; guard; guard = guard->older) end_bans(guard);
}

void guards_take_back(Body *body) {
    for (Guard *guard = body->oldest, *newer; guard; guard = newer) {
        newer = guard->newer;
        if (guard->lent.bytes && guard->watch->unwritten.span.bytes) {
            arming_disarm(guard->watch);
            guards_watch_unwritten(guard,
                                   &(Range){guard->watch->data, guard->lent.offset, guard->lent.bytes});
        }
        guard->lent = (Span){0};
        if (!guard->is_parameter && !guard->stale_link) drop(guard);
    }
}

void guards_drop_all(Body *body) {
    for (Guard *guard = body->newest, *older; guard; guard = older) {
        older = guard->older;
        const Watch *watch = guard->watch;
        drop(guard);
        arming_hand_back(watch);
    }
}
