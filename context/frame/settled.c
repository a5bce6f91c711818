#include "context/frame/settled.h"

#include "base/numbers.h"
#include "context/data/poison.h"
#include "context/frame/plain.h"
#include "context/gears_spawn.h"

#include <string.h>

enum { FIRST_TIDY_PERIOD = 32, LONGEST_TIDY_PERIOD = 1024, TIDY_STEPS = 8 };
enum { NARROW_SEARCHES = 2 }; /* a loop that hands on in every turn has no use for a wide answer */

bool touches_are_checked;

/* ---- Finding a region ---- */

/* The record may be a free cell. */
__attribute__((no_sanitize_address)) static bool is_made(const Local *local, const Frame *frame,
                                                         const Data *data) {
    return frame_has_made(local, frame, data);
}

/* Narrows a gap around `address` so that it leaves out `other`. Returns whether that has the address. */
static bool has_or_bounds(Interval other, uintptr_t address, Interval *gap) {
    if (address < other.first)
        gap->end = smaller(gap->end, other.first);
    else if (address >= other.end)
        gap->first = larger(gap->first, other.end);
    else
        return true;
    return false;
}

static Interval addresses_of(const char *first, size_t bytes) {
    return (Interval){(uintptr_t)first, (uintptr_t)first + bytes};
}

/* A `pass` may still be in use by earlier tasks. A reducer's body sees only its private copy. */
static Region region_of_hold(const Frame *frame, uint32_t index) {
    Hold *hold = &frame->holds[index], *leader = hold_leader(hold);
    const bool is_passed = frame->context.gear->data_parameters[index]->is_passed;
    return (Region){.addresses = addresses_of(hold->address, hold->bytes),
                    .block = hold_block(hold),
                    .alone = {0, UINTPTR_MAX},
                    .data =
                        is_passed || (leader->is_handed_on && !mode_reduces(hold->mode)) ? hold->data : NULL,
                    .hold = leader,
                    .is_passed = is_passed && !hold->leader,
                    .is_read_only = hold->mode == GEARS_IN && !hold->leader,
                    .has_writer = true};
}

static Region region_of_made(Data *data) {
    /* Its flags come first, since other threads may claim one that is kept. */
    const bool is_handed_on = data_flags(data) || data->is_handed_on;
    return (Region){.addresses = addresses_of(data->memory, data->bytes),
                    .data = is_handed_on ? data : NULL,
                    .has_writer = true};
}

/* If the data gear has ended, it is a gap. */
static Region region_of_listed(Local *local, const Frame *frame, const Listed *listed) {
    Region region = {.addresses = {listed->node.start, listed->node.end}, .has_writer = listed->has_writer};
    Data *data = listed->data;
    const char *memory = (const char *)listed->node.start;
    const size_t bytes = listed->node.end - listed->node.start;
    const Life life = root_try_retain(data, memory, bytes);
    region.is_retained = life == LIFE_RETAINED;
    region.is_being_fetched = life == LIFE_BEING_FETCHED;
    if (region.is_retained || (is_made(local, frame, data) && data->memory == memory && data->bytes == bytes))
        region.data = data;
    region.is_gap = !region.data && !region.is_being_fetched;
    return region;
}

/* As has_or_bounds, for a hold that may have gaps. */
static bool hold_has_or_bounds(const Hold *hold, uintptr_t address, Interval *gap) {
    if (!has_or_bounds(addresses_of(hold->address, hold->bytes), address, gap)) return false;
    if (LIKELY(!hold->pitch.row)) return true;
    const Block block = hold_block(hold);
    const uintptr_t next = block_run_from(&block, address).first;
    if (next != address) *gap = interval_common(*gap, (Interval){block_end_below(&block, address), next});
    return next == address;
}

/* Overlapping parameters share a scope, or are all read-only. So the one that reaches furthest will do. */
static bool find_hold(const Frame *frame, uintptr_t address, Region *region) {
    Interval gap = region->addresses;
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        const Hold *hold = &frame->holds[index];
        const Interval held = addresses_of(hold->address, hold->bytes);
        if (!hold->bytes || !hold_has_or_bounds(hold, address, &gap)) continue;
        if (!region->data || held.end > region->addresses.end) *region = region_of_hold(frame, index);
    }
    if (!region->data) region->addresses = interval_common(region->addresses, gap);
    region->alone = gap;
    return !region->is_gap;
}

static Region clip(Region region, Interval bounds) {
    region.addresses = interval_common(region.addresses, bounds);
    return region;
}

Region region_at(Local *local, uintptr_t address) {
    const Frame *frame = local->frame;
    Region region = {.addresses = {0, UINTPTR_MAX}, .is_gap = true};
    if (find_hold(frame, address, &region)) return region;
    Interval *gap = &region.addresses;
    Data *cell = pool_data_cell_at((const void *)address);
    if (cell && is_made(local, frame, cell) && cell->storage == STORAGE_CELL &&
        has_or_bounds(addresses_of(cell->memory, cell->bytes), address, gap))
        return clip(region_of_made(cell), *gap);
    const Interval unheld = *gap;
    for (const TreapNode *node = frame->listing.root; node;
         node = address < node->start ? node->left : node->right)
        if (has_or_bounds((Interval){node->start, node->end}, address, gap))
            return clip(region_of_listed(local, frame, (const Listed *)node), unheld);
    const Interval unlisted = *gap;
    const Plain *plain = plain_of(local);
    for (const TreapNode *node = plain ? plain->extents : NULL; node;
         node = address < node->start ? node->left : node->right)
        if (has_or_bounds((Interval){node->start, node->end}, address, gap))
            return clip(
                (Region){.addresses = {node->start, node->end}, .data = plain->data, .has_writer = true},
                unlisted);
    region.is_foreign = !cell;
    return clip(region, pool_apart_from_other_cells(address));
}

bool settled_is_plain_cell(const Local *local, Interval wanted, Interval *cell_addresses) {
    const Frame *frame = local->frame;
    const Data *cell = pool_data_cell_at((const void *)wanted.first);
    if (!cell || !frame->has_handed_on || plain_of(local)) return false;
    *cell_addresses = addresses_of((const char *)cell, pool_slab_of(cell)->cell_bytes);
    /* Its first address is just past its neighbour's data. */
    if (wanted.first == cell_addresses->first || wanted.end > cell_addresses->end) return false;
    if (is_made(local, frame, cell)) return !data_flags(cell) && !cell->is_handed_on;
    for (uint32_t index = 0; index < frame->hold_count; index++)
        if (frame->holds[index].data == cell) return false;
    return !handed_on_find(frame, *cell_addresses);
}

void region_drop(Local *local, const Region *region) {
    if (region->is_retained) data_drop(local, region->data);
}

/* ---- Examining it ---- */

static Scope *lock_scope(Local *local, const Region *region, RootGuard *guard) {
    root_guard_start(guard);
    if (region->hold) return &region->hold->scope;
    root_lock_one(local, guard, region->data);
    return &region->data->root;
}

/* Addresses on which no claim conflicts; see scope_unclaimed_around. */
static Interval unclaimed_around(Local *local, const Region *region, Interval wanted, bool is_write) {
    Data *data = region->data;
    const uintptr_t base = (uintptr_t)data->memory;
    const bool widens = local->touches.searches >= NARROW_SEARCHES;
    local->touches.searches += !widens;
    RootGuard guard;
    Scope *scope = lock_scope(local, region, &guard);
    const Interval free =
        scope_unclaimed_around(local, scope, (Interval){wanted.first - base, wanted.end - base}, is_write,
                               widens || data_flags(data) & DATA_HAS_COPIES);
    if (!region->hold && scope_is_empty(scope) && !(data_flags(data) & DATA_KEPT)) data->is_handed_on = false;
    root_unlock(local, &guard);
    return interval_common(region->addresses,
                           (Interval){base + free.first, base + smaller(free.end, data->bytes)});
}

Failure *region_find_poison(const Region *region, Interval part) {
    REGION_EACH_RUN(run, region, part) {
        const Range range = region_range(region, run);
        Failure *poison = poison_find(&range, GEARS_IN);
        if (poison) return poison;
    }
    return NULL;
}

/* The poison of a kernel is in place only once the host has the bytes. */
static Obstacle find_irregularity(const Region *region, Interval part, bool is_write) {
    Copies *copies = data_copies(region->data);
    REGION_EACH_RUN(run, region, part) {
        const Range range = region_range(region, run);
        if (copies && !copies->is_settled(copies, range.offset, range.bytes, is_write))
            return OBSTACLE_DEVICE;
    }
    Failure *poison = region_find_poison(region, part);
    failure_release(poison);
    return poison ? OBSTACLE_POISON : OBSTACLE_NONE;
}

/* Narrows `around` to a part with none, trying smaller and smaller blocks. */
static Obstacle avoid_irregularities(const Region *region, Interval wanted, bool is_write, Interval *around) {
    if (!find_irregularity(region, *around, is_write)) return OBSTACLE_NONE;
    const Obstacle obstacle = find_irregularity(region, wanted, is_write);
    if (obstacle) return obstacle;
    Interval found = wanted;
    for (size_t block = 64; found.first != around->first || found.end != around->end; block *= 8) {
        const Interval wider = interval_common(*around, interval_in_blocks(wanted, block));
        if (find_irregularity(region, wider, is_write)) break;
        found = wider;
    }
    *around = found;
    return OBSTACLE_NONE;
}

Obstacle region_examine(Local *local, const Region *region, Interval wanted, bool is_write,
                        Interval *around) {
    *around = region->addresses;
    is_write &= !region->is_read_only;
    if (!is_write && !region->has_writer) return OBSTACLE_NONE;
    if (!region->data) return region->is_being_fetched ? OBSTACLE_DEVICE : OBSTACLE_NONE;
    *around = unclaimed_around(local, region, wanted, is_write);
    if (around->end < wanted.end) return OBSTACLE_CLAIM;
    if (UNLIKELY(data_flags(region->data) & DATA_IRREGULAR)) {
        const Obstacle obstacle = avoid_irregularities(region, wanted, is_write, around);
        if (obstacle) return obstacle;
    }
    const Range range = region_range(region, *around);
    OBSERVE(settled, (&range, is_write));
    if (UNLIKELY(region->block.pitch.row)) *around = interval_common(*around, region->alone);
    return OBSTACLE_NONE;
}

/* The touch takes a place in the order as a claim would, and gives it up at once. */
Event *region_conflicts(Local *local, const Region *region, Interval wanted, bool is_write) {
    RootGuard guard;
    Scope *scope = lock_scope(local, region, &guard);
    const Range range = region_range(region, wanted);
    const Grant grant = scope_claim(local, scope, &range, NO_PITCH, true, is_write ? GEARS_INOUT : GEARS_IN);
    Event *event = grant.is_watched ? grant.wait_for : event_watch(grant.wait_for);
    root_unlock(local, &guard);
    event_order(local, event, grant.done);
    event_signal(local, grant.done);
    return event;
}

/* ---- Finding that all is settled ---- */

static bool is_all_settled(Local *local, const Region *region) {
    Interval around;
    const bool is_settled = region->addresses.first == region->addresses.end ||
                            !region_examine(local, region, region->addresses, true, &around);
    region_drop(local, region);
    return is_settled;
}

bool settled_is_all_of(Local *local, Frame *frame, const Listed *listed) {
    const Region region = region_of_listed(local, frame, listed);
    return is_all_settled(local, &region);
}

static bool holds_are_settled(Local *local, const Frame *frame) {
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        const Region region = region_of_hold(frame, index);
        if (!is_all_settled(local, &region)) return false;
    }
    return true;
}

/* A shared spawn is not counted among the children, and may have claims. */
static bool has_nothing_left(const Frame *frame) {
    const bool has_shared = (uintptr_t)gears_spawns.looked_at > (uintptr_t)frame->first_spawn;
    return !has_shared && !frame_unfinished(frame) && !data_any_irregular();
}

static void tidy(Local *local) {
    Frame *frame = local->frame;
    Touches *touches = &local->touches;
    touches->until_tidy = touches->tidy_period;
    if (touches->tidy_period < LONGEST_TIDY_PERIOD) touches->tidy_period *= 2;
    /* The checker should go on protecting what has not been touched. */
    if (touches_are_checked) return;
    const bool is_done = has_nothing_left(frame);
    for (int steps = 0; !is_done && (frame->listing.root || touches->next_made < local->made_count);
         steps++) {
        if (steps == TIDY_STEPS) return;
        Listed *listed = (Listed *)frame->listing.root;
        if (listed) {
            if (!settled_is_all_of(local, frame, listed)) return;
            handed_on_unlist(local, frame, listed);
        } else {
            Data *made = local->made[touches->next_made];
            const Region region = region_of_made(made);
            if (made->storage == STORAGE_CELL && !is_all_settled(local, &region)) return;
            touches->next_made++;
        }
    }
    if (is_done || (holds_are_settled(local, frame) && plain_is_settled(local)))
        handed_on_forget(local, frame);
}

void settled_note_wait(Local *local) {
    if (!settled_begin(local)) return;
    local->touches.tidy_period = FIRST_TIDY_PERIOD;
    tidy(local);
}

/* ---- Remembering ---- */

bool settled_begin(Local *local) {
    Frame *frame = local->frame;
    Touches *touches = &local->touches;
    if (!frame->has_handed_on) {
        touches->until_tidy = FIRST_TIDY_PERIOD;
        handed_on_forget(local, frame);
        return false;
    }
    if (touches->gaps_for != frame || touches->region_count != pool_region_count) {
        touches->gaps_for = frame;
        touches->region_count = pool_region_count;
        touches->until_tidy = touches->tidy_period = FIRST_TIDY_PERIOD;
        memset(touches->gaps, 0, sizeof touches->gaps);
    }
    if (touches->known_for != frame) {
        touches->noted = NULL;
        touches->known_for = frame;
        touches->next_made = frame->first_made;
        touches->fetched_bytes = touches->searches = 0;
        memset(touches->known, 0, sizeof touches->known);
        /* A gear that is still starting tasks is not worth tidying. */
        touches->until_tidy = touches->tidy_period;
        /* Where a task may wait for a later one, the scheduler must see what the gear touches. */
        if (has_nothing_left(frame) && !claims_may_await_later_tasks()) touches->until_tidy = 0;
    }
    if (touches->until_tidy <= 0) tidy(local);
    return frame->has_handed_on;
}

/* Where parameters overlap, the rest of one is not the rest of another. */
static bool has_overlapping_holds(const Frame *frame) {
    for (uint32_t index = 0; index < frame->hold_count; index++)
        if (frame->holds[index].leader) return true;
    return false;
}

void settled_remember(Local *local, Question question, Interval answer) {
    if ((question == QUESTION_READ_REST || question == QUESTION_WRITE_REST) &&
        has_overlapping_holds(local->frame))
        return;
    Touches *touches = &local->touches;
    touches->known[question][touches->next_way[question]++ % KNOWN_WAYS] = answer;
}

/* Its first address may be just past a data gear. */
void settled_remember_gap(Local *local, const Region *region) {
    const Interval gap = {region->addresses.first + 1, region->addresses.end};
    Touches *touches = &local->touches;
    if (region->is_foreign && gap.first < gap.end && !find_interval(touches->gaps, gap))
        touches->gaps[touches->next_gap++ % KNOWN_WAYS] = gap;
}
