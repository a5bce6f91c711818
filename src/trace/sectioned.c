#include "trace/sectioned.h"

#include "base/memory.h"
#include "trace/belongings.h"
#include "trace/crowd.h"
#include "trace/segments.h"

#include <string.h>

enum { MOST_NARROW = 16, FEW_SOURCES = 4, MOST_PUTS = 32 };

/* One stretch keeps its readers (or reducers) in one place, until another kind of use comes. That is for a
 * wide one, whose readers would each visit many segments and have an arrow from each, so that all but the
 * first get only FEW_SOURCES; and for a popular one, whose readers would queue for the lock.
 *
 * While it is crowded, only `readers` changes. */
typedef struct Shared {
    Use use;
    size_t first, end;
    bool is_wide, is_crowded;
    Sources before, readers;
} Shared;

typedef struct Put {
    uint64_t key;
    Source source;
} Put;

typedef struct Puts {
    size_t count;
    Put items[]; /* oldest first */
} Puts;

struct Sectioned {
    _Atomic(Crowd *) crowd; /* once set, it stays; it is open while `shared` is crowded */
    Shared *shared;
    Puts *puts;
    Segments segments;
};

_Static_assert(POOL_CLASS_OF(Sectioned) < POOL_RECORD_CLASSES, "it fits a cell");

Sectioned *sectioned_new(const Users *whole) {
    Sectioned *history = POOL_NEW(&own_belongings()->pools, Sectioned);
    *history = (Sectioned){.segments.lowest.users = *whole};
    return history;
}

static void drop_shared(Sectioned *history) {
    sources_free(&history->shared->before);
    sources_free(&history->shared->readers);
    memory_free(history->shared);
    history->shared = NULL;
}

void sectioned_free(Sectioned *history) {
    if (history->shared) drop_shared(history);
    crowd_free(history->crowd);
    segments_free(&history->segments);
    memory_free(history->puts);
    POOL_FREE(&own_belongings()->pools, history);
}

/* ---- Stretches ---- */

static size_t offset_of(const Use *use) { return (size_t)(use->address - use->data->memory); }

static size_t end_of(const Use *use) {
    const size_t end = offset_of(use) + use->bytes;
    return end == use->data->bytes ? SIZE_MAX : end;
}

ALWAYS_INLINE bool starts_before(const Segment *segment, size_t end) {
    return segment && segment->first < end;
}

static Segment *first_of(Sectioned *history, const Use *use) {
    return segments_find(&history->segments, offset_of(use));
}

static Segment *cut_out(Segments *segments, size_t first, size_t end) {
    Segment *lowest = segments_cut(segments, segments_find(segments, first), first), *last = lowest;
    if (end == SIZE_MAX) return lowest;
    while (last->next && last->next->first <= end) last = last->next;
    segments_cut(segments, last, end);
    return lowest;
}

static bool is_wide(const Segment *segment, size_t end) {
    for (unsigned count = 0; starts_before(segment, end); segment = segment->next)
        if (++count > MOST_NARROW) return true;
    return false;
}

/* ---- The shared stretch ---- */

static bool is_for(const Shared *shared, const Use *use) {
    return shared && shared->use.mode == use->mode && shared->use.address == use->address &&
           shared->use.bytes == use->bytes;
}

static bool overlaps(const Shared *shared, const Use *use) {
    return shared && shared->first < end_of(use) && offset_of(use) < shared->end;
}

static void begin_crowd(Sectioned *history) {
    if (!history->crowd) history->crowd = crowd_new();
    /* The first look at sources may tidy them, and the crowd must only read. */
    sources_items(&history->shared->before);
    history->shared->is_crowded = true;
    crowd_open(history->crowd);
}

static void end_crowd(Sectioned *history) {
    if (!history->shared->is_crowded) return;
    crowd_close(history->crowd);
    crowd_gather(history->crowd, &history->shared->readers);
    history->shared->is_crowded = false;
}

/* Gives NULL, or a seat that the caller must leave. */
static Seat *take_seat_for(Sectioned *history, const Use *use) {
    Crowd *crowd = use_is_shared(use) ? history->crowd : NULL;
    if (!crowd) return NULL;
    Seat *seat = crowd_take_seat(crowd);
    if (seat->is_open && is_for(history->shared, use)) return seat;
    seat_leave(seat);
    return NULL;
}

bool sectioned_try_enter(Sectioned *history, const Use *use, Sources *found) {
    Seat *seat = take_seat_for(history, use);
    if (!seat) return false;
    sources_include_all(found, &history->shared->before, ARROW_DATA);
    seat_leave(seat);
    return true;
}

bool sectioned_try_add(Sectioned *history, const Use *use, Source user) {
    Seat *seat = take_seat_for(history, use);
    if (!seat) return false;
    sources_add(&seat->sources, user);
    seat_leave(seat);
    return true;
}

static void spread_shared(Sectioned *history) {
    end_crowd(history);
    Shared *shared = history->shared;
    if (shared->is_wide) sources_thin(&shared->readers, FEW_SOURCES);
    for (Segment *segment = segments_find(&history->segments, shared->first);
         starts_before(segment, shared->end); segment = segment->next)
        if (segment->users.mode == shared->use.mode)
            sources_include_all(&segment->users.current, &shared->readers, ARROW_DATA);
    drop_shared(history);
}

static void spread_if_in_conflict(Sectioned *history, const Use *use) {
    if (overlaps(history->shared, use) && history->shared->use.mode != use->mode) spread_shared(history);
}

/* ---- Uses ---- */

/* Gives a new shared stretch, or NULL if the use needs none. A wide one displaces another. */
static Shared *shared_for(const Sectioned *history, const Use *use, const Segment *lowest) {
    const bool is_popular = lowest->users.mode == use->mode && lowest->users.current.count >= CROWD_BEGINS_AT;
    const Shared value = {*use, offset_of(use), end_of(use), .is_wide = is_wide(lowest, end_of(use))};
    if (!value.is_wide && (!is_popular || history->shared)) return NULL;
    return memcpy(memory_new(sizeof value), &value, sizeof value);
}

static void enter_shared(Sectioned *history, const Use *use, Sources *found) {
    const size_t end = end_of(use);
    Segment *lowest = cut_out(&history->segments, offset_of(use), end);
    Shared *shared = shared_for(history, use, lowest);
    for (Segment *segment = lowest; starts_before(segment, end); segment = segment->next) {
        users_collect(&segment->users, use, shared ? &shared->before : found);
        users_begin_sharing(&segment->users, use->mode);
    }
    if (!shared) return;
    if (history->shared) spread_shared(history);
    sources_include_all(found, &shared->before, ARROW_DATA);
    if (shared->is_wide) sources_thin(&shared->before, FEW_SOURCES);
    history->shared = shared;
}

static void enter_alone(Sectioned *history, const Use *use, Source user, Sources *found) {
    const size_t end = end_of(use);
    Segment *segment = cut_out(&history->segments, offset_of(use), end);
    users_collect(&segment->users, use, found);
    while (starts_before(segment->next, end)) {
        users_collect(&segment->next->users, use, found);
        segments_swallow_next(&history->segments, segment);
    }
    users_set_only(&segment->users, user);
}

void sectioned_enter(Sectioned *history, const Use *use, Source user, Sources *found) {
    spread_if_in_conflict(history, use);
    segments_limit(&history->segments);
    if (!use_is_shared(use))
        enter_alone(history, use, user, found);
    else if (is_for(history->shared, use))
        sources_include_all(found, &history->shared->before, ARROW_DATA);
    else
        enter_shared(history, use, found);
}

void sectioned_peek(Sectioned *history, const Use *use, Sources *found) {
    spread_if_in_conflict(history, use);
    for (Segment *segment = first_of(history, use); starts_before(segment, end_of(use));
         segment = segment->next)
        users_collect(&segment->users, use, found);
}

void sectioned_add(Sectioned *history, const Use *use, Source user) {
    Shared *shared = history->shared;
    if (is_for(shared, use)) {
        sources_add(&shared->readers, user);
        if (!shared->is_crowded && shared->readers.count >= CROWD_BEGINS_AT) begin_crowd(history);
        return;
    }
    for (Segment *segment = first_of(history, use); starts_before(segment, end_of(use));
         segment = segment->next)
        users_add(&segment->users, use, user);
}

void sectioned_replace(Sectioned *history, const Use *use, Source old, Source fresh) {
    if (overlaps(history->shared, use)) {
        end_crowd(history);
        sources_replace(&history->shared->before, old, fresh);
        sources_replace(&history->shared->readers, old, fresh);
    }
    for (Segment *segment = first_of(history, use); starts_before(segment, end_of(use));
         segment = segment->next)
        users_replace(&segment->users, old, fresh);
}

/* ---- Puts ---- */

static void remove_put(Puts *puts, size_t index) {
    memmove(&puts->items[index], &puts->items[index + 1], (--puts->count - index) * sizeof(Put));
}

void sectioned_put(Sectioned *history, uint64_t key, Source put) {
    if (history->puts && history->puts->count == MOST_PUTS) remove_put(history->puts, 0);
    const size_t count = history->puts ? history->puts->count : 0;
    history->puts = memory_resize(history->puts, sizeof(Puts) + (count + 1) * sizeof(Put));
    history->puts->items[count] = (Put){key, put};
    history->puts->count = count + 1;
}

void sectioned_take(Sectioned *history, uint64_t key, bool leaves_it, Sources *found) {
    Puts *puts = history->puts;
    if (!puts || !puts->count) return;
    size_t index = 0;
    while (index < puts->count && puts->items[index].key != key) index++;
    /* It came from another rank, under that rank's name for the key. */
    if (index == puts->count) index = 0;
    sources_include(found, puts->items[index].source);
    if (!leaves_it) remove_put(puts, index);
}
