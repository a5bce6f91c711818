#include "debug/check/guards.h"

#include "base/memory.h"
#include "debug/check/arming.h"
#include "debug/check/traps.h"

/* Each banned range may split a mapping twice, and Linux allows a process about 65,000. */
enum { MOST_RANGES = 8192, MOST_RANGES_A_GUARD = 64 };

static size_t range_count;

/* ---- Guards ---- */

static void end_bans(Guard *guard) {
    if (guard_is_armed(guard)) arming_disarm(guard->checked);
    range_set_clear(&guard->no_write);
    range_set_clear(&guard->no_touch);
    range_set_clear(&guard->put);
    range_count -= guard->ranges;
    guard->ranges = guard->handover_count = 0;
    arming_cancel_request(guard);
}

static void drop(Guard *guard) {
    end_bans(guard);
    Guard **link = &guard->checked->guards;
    while (*link != guard) link = &(*link)->next_on_data;
    *link = guard->next_on_data;
    *(guard->older ? &guard->older->newer : &guard->body->oldest) = guard->newer;
    *(guard->newer ? &guard->newer->older : &guard->body->newest) = guard->older;
    memory_free(guard);
}

static void destroy_checked(Attachment *base) {
    CheckedData *checked = CONTAINER_OF(base, CheckedData, base);
    records_lock();
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): drop unlinks it
    while (checked->guards) drop(checked->guards);
    records_unlock();
    memory_free(checked);
}

static CheckedData *find_checked(const Data *data) {
    const DataExtra *extra = data_find_extra(data);
    return extra && extra->watch ? CONTAINER_OF(extra->watch, CheckedData, base) : NULL;
}

static CheckedData *checked_of(Data *data) {
    CheckedData *checked = find_checked(data);
    if (checked) return checked;
    const uintptr_t first = (uintptr_t)data->memory, end = first + data->bytes;
    const bool has_own_pages = data->storage == STORAGE_PAGES || data->storage == STORAGE_MAPPED;
    checked = memory_new(sizeof *checked);
    *checked = (CheckedData){.base = {destroy_checked},
                             .data = data,
                             .pages = has_own_pages ? pages_around(first, end) : pages_within(first, end)};
    if (data_is_plain(data)) checked->pages = (Pages){0};
    data_extra(data)->watch = &checked->base;
    return checked;
}

static Guard *find_guard(const CheckedBody *body, const CheckedData *checked) {
    Guard *guard = checked ? checked->guards : NULL;
    while (guard && guard->body != body) guard = guard->next_on_data;
    return guard;
}

static Guard *guard_of(CheckedBody *body, Data *data) {
    CheckedData *checked = checked_of(data);
    Guard *guard = find_guard(body, checked);
    if (guard) return guard;
    guard = memory_new(sizeof *guard);
    *guard =
        (Guard){.body = body, .checked = checked, .next_on_data = checked->guards, .older = body->newest};
    *(body->newest ? &body->newest->newer : &body->oldest) = guard;
    return checked->guards = body->newest = guard;
}

Guard *guards_find(const CheckedBody *body, const Data *data) { return find_guard(body, find_checked(data)); }

Guard *guards_enter(CheckedBody *body, Data *data) {
    Guard *guard = guard_of(body, data);
    guard->is_parameter = true;
    arming_disarm(guard->checked);
    return guard;
}

void guards_lift(const Data *data) {
    CheckedData *checked = find_checked(data);
    if (checked) arming_disarm(checked);
}

/* ---- Bans ---- */

static void forget_oldest_bans(CheckedBody *body, const Guard *kept) {
    for (Guard *guard = body->oldest, *newer; guard && range_count >= MOST_RANGES; guard = newer) {
        newer = guard->newer;
        if (guard != kept && !guard->is_parameter) drop(guard);
    }
}

static bool is_banned(const Guard *guard, const Handover *handover) {
    const RangeSet *set = handover->allows_reading ? &guard->no_write : &guard->no_touch;
    const Block block = handover_block(handover);
    BLOCK_EACH_RUN(run, &block)
    if (!range_set_covers(set, run.first, run.end - run.first)) return false;
    return true;
}

static void count_ranges(Guard *guard) {
    range_count -= guard->ranges;
    guard->ranges = 0;
    for (Span rest = {0, guard->checked->data->bytes}, part;
         range_set_next_part(&guard->no_write, &rest, &part);)
        guard->ranges++;
    range_count += guard->ranges;
}

static void add_ban(Guard *guard, const Handover *handover) {
    const Block block = handover_block(handover);
    size_t room = MOST_RANGES - range_count;
    arming_verify(guard);
    BLOCK_EACH_RUN(run, &block) {
        if (!room--) break;
        range_set_add(&guard->no_write, run.first, run.end - run.first);
        if (!handover->allows_reading) range_set_add(&guard->no_touch, run.first, run.end - run.first);
    }
    count_ranges(guard);
    arming_extend(guard, handover->span);
}

void guards_ban(CheckedBody *body, Data *data, const Handover *handover) {
    Guard *guard = guard_of(body, data);
    if (!is_banned(guard, handover)) {
        if (guard->ranges >= MOST_RANGES_A_GUARD) end_bans(guard);
        forget_oldest_bans(body, guard);
        if (range_count >= MOST_RANGES) return;
        add_ban(guard, handover);
    }
    guard->handovers[guard->handover_count++ % REMEMBERED_HANDOVERS] = *handover;
    if (handover->is_put) range_set_add(&guard->put, handover->span.offset, handover->span.bytes);
}

void guards_allow(CheckedBody *body, const Range *range, bool is_write) {
    Guard *guard = guards_find(body, range->data);
    if (!guard ||
        !range_set_intersects(is_write ? &guard->no_write : &guard->no_touch, range->offset, range->bytes))
        return;
    if (guard_is_armed(guard)) arming_disarm(guard->checked);
    range_set_remove(&guard->no_touch, range->offset, range->bytes);
    for (Span rest = {range->offset, range->bytes}, gap;
         is_write && range_set_next_gap(&guard->put, &rest, &gap);)
        range_set_remove(&guard->no_write, gap.offset, gap.bytes);
    count_ranges(guard);
    if (!body->is_paused) guards_resume(body);
}

void guards_resume(CheckedBody *body) {
    body->is_paused = false;
    if (body->pending) traps_take_signal();
    arming_resume(body);
}

void guards_end_bans(CheckedBody *body) {
    body->is_paused = true;
    for (Guard *guard = body->newest; guard; guard = guard->older) end_bans(guard);
}

void guards_take_back(CheckedBody *body) {
    for (Guard *guard = body->oldest, *newer; guard; guard = newer) {
        newer = guard->newer;
        if (!guard->is_parameter) drop(guard);
    }
}

void guards_drop_all(CheckedBody *body) {
    for (Guard *guard = body->newest, *older; guard; guard = older) {
        older = guard->older;
        const CheckedData *checked = guard->checked;
        drop(guard);
        arming_rearm_others(checked);
    }
}
