/* Most visits change no segment's bounds. After a run of those the history is *crowded*: its crowd is open,
 * and such visits take only their thread's seat and the locks of their own segments. Nothing else changes
 * meanwhile, but for the puts. Any other visit takes the history's lock, and closes the crowd first. */
#include "trace/sectioned.h"

#include "base/memory.h"
#include "trace/belongings.h"
#include "trace/crowd.h"
#include "trace/segments.h"
#include "trace/stride.h"

#include <string.h>

enum { MOST_NARROW = 16, MOST_LEFT_APART = 4, FEW_SOURCES = 4, CALM_VISITS = 64, MOST_PUTS = 32 };

typedef struct Stretch {
    size_t first, end;
} Stretch;

/* One stretch keeps its readers (or reducers) in one place, until another kind of use comes. That is for a
 * wide one, whose readers would each visit many segments and have an arrow from each, so that all but the
 * first get only FEW_SOURCES; and for a popular one, whose readers would queue for a lock. In a crowd, they
 * wait in the seats. */
typedef struct Shared {
    Stretch stretch;
    gears_mode mode;
    bool is_wide;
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
    const char *memory; /* the data gear's, as is `bytes` */
    size_t bytes;
    _Atomic(Crowd *) crowd; /* once set, it stays */
    unsigned calm_visits;   /* in a row; it is crowded at CALM_VISITS */
    Shared *shared;
    Puts *puts;
    Segments segments;
    Stride stride; /* of the uses that were not calm */
};

Sectioned *sectioned_new(const Data *data, const Users *whole) {
    Sectioned *history = POOL_NEW(&own_thread_state()->pools, Sectioned);
    *history = (Sectioned){.memory = data->memory, .bytes = data->bytes, .segments = segments_new(whole)};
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
    POOL_FREE(&own_thread_state()->pools, history);
}

/* ---- Stretches ---- */

/* The end of the data gear is SIZE_MAX, where the last segment ends. */
static Stretch stretch_at(const Sectioned *history, size_t first, size_t bytes) {
    return (Stretch){first, first + bytes == history->bytes ? SIZE_MAX : first + bytes};
}

static Stretch stretch_of(const Sectioned *history, const Use *use) {
    return stretch_at(history, (size_t)(use->address - history->memory), use->bytes);
}

ALWAYS_INLINE bool starts_before(const Segment *segment, size_t end) {
    return segment && segment->first < end;
}

static Segment *cut_out(Segments *segments, Stretch stretch) {
    Segment *lowest = segments_cut(segments, segments_find(segments, stretch.first), stretch.first);
    if (stretch.end == SIZE_MAX) return lowest;
    Segment *last = lowest;
    while (last->next && last->next->first <= stretch.end) last = last->next;
    segments_cut(segments, last, stretch.end);
    return lowest;
}

/* Whether at most `most` segments from this one end exactly at `end`. */
static bool ends_within(const Segment *segment, size_t end, unsigned most) {
    for (; starts_before(segment, end) && most; most--) segment = segment->next;
    return (segment ? segment->first : SIZE_MAX) == end;
}

static void visit_each(Segment *segment, size_t end, const Visit *visit) {
    for (; starts_before(segment, end); segment = segment->next) {
        spin_lock(&segment->lock);
        users_visit(&segment->users, visit);
        spin_unlock(&segment->lock);
    }
}

/* ---- The shared stretch ---- */

static bool is_for(const Shared *shared, gears_mode mode, Stretch stretch) {
    return shared && shared->mode == mode && shared->stretch.first == stretch.first &&
           shared->stretch.end == stretch.end;
}

static bool disturbs(const Shared *shared, const Visit *visit, Stretch stretch) {
    return shared && shared->stretch.first < stretch.end && stretch.first < shared->stretch.end &&
           (shared->mode != visit->use->mode || visit->act == ACT_REPLACE);
}

static bool is_popular(Segment *segment, gears_mode mode) {
    spin_lock(&segment->lock);
    const bool has_many = segment->users.mode == mode && segment->users.current.count >= CROWD_BEGINS_AT;
    spin_unlock(&segment->lock);
    return has_many;
}

static void spread_shared(Sectioned *history) {
    Shared *shared = history->shared;
    if (shared->is_wide) sources_thin(&shared->readers, FEW_SOURCES);
    for (Segment *segment = segments_find(&history->segments, shared->stretch.first);
         starts_before(segment, shared->stretch.end); segment = segment->next)
        if (segment->users.mode == shared->mode)
            sources_include_all(&segment->users.current, &shared->readers, ARROW_DATA);
    drop_shared(history);
}

/* ---- Calm visits ---- */

static void confirm_guess(Sectioned *history, Segment *segment, Seat *seat) {
    atomic_store_explicit(&segment->is_guess, false, memory_order_relaxed);
    if (seat)
        seat->visits++;
    else
        stride_confirm(&history->stride, 1);
}

/* Gives false, having done nothing, if the visit is not calm. `seat` is NULL unless it is crowded. */
static bool visit_calmly(Sectioned *history, const Visit *visit, Seat *seat) {
    const Use *use = visit->use;
    const Stretch stretch = stretch_of(history, use);
    Shared *shared = history->shared;
    if (disturbs(shared, visit, stretch)) return false;
    if (is_for(shared, use->mode, stretch)) {
        if (visit->act == ACT_ADD)
            sources_add(seat ? &seat->sources : &shared->readers, visit->user);
        else
            sources_include_all(visit->found, &shared->before, ARROW_DATA);
        return true;
    }
    Segment *lowest = segments_search(&history->segments, stretch.first,
                                      seat ? &(Segment *){0} : &history->segments.finger);
    const bool is_shared = use_is_shared(use);
    if (lowest->first != stretch.first ||
        !ends_within(lowest, stretch.end, is_shared ? MOST_NARROW : MOST_LEFT_APART))
        return false;
    if (is_shared && visit->act == ACT_ENTER && !shared && is_popular(lowest, use->mode)) return false;
    visit_each(lowest, stretch.end, visit);
    if (atomic_load_explicit(&lowest->is_guess, memory_order_relaxed)) confirm_guess(history, lowest, seat);
    return true;
}

bool sectioned_try_visit(Sectioned *history, const Visit *visit) {
    Crowd *crowd = history->crowd;
    if (!crowd) return false;
    Seat *seat = crowd_take_seat(crowd);
    const bool is_done = seat->is_open && visit_calmly(history, visit, seat);
    seat_leave(seat);
    return is_done;
}

void sectioned_prefetch(Sectioned *history, const Use *use) {
    Crowd *crowd = history->crowd;
    if (!crowd) return;
    Seat *seat = crowd_take_seat(crowd);
    const Stretch stretch = stretch_of(history, use);
    const bool has_segments = seat->is_open && !is_for(history->shared, use->mode, stretch);
    const Segment *segment =
        has_segments ? segments_search(&history->segments, stretch.first, &(Segment *){0}) : NULL;
    for (int count = 0; count < MOST_LEFT_APART && starts_before(segment, stretch.end);
         count++, segment = segment->next) {
        prefetch_for_write(&segment->lock);
        prefetch_for_write(&segment->users.before);
    }
    seat_leave(seat);
}

/* ---- Other visits ---- */

/* Gives a new shared stretch, or NULL if the use needs none. A wide one displaces another. */
static Shared *shared_for(const Sectioned *history, gears_mode mode, Stretch stretch, Segment *lowest) {
    const Shared value = {stretch, mode, .is_wide = !ends_within(lowest, stretch.end, MOST_NARROW)};
    if (!value.is_wide && (history->shared || !is_popular(lowest, mode))) return NULL;
    return memcpy(memory_new(sizeof value), &value, sizeof value);
}

static void enter_shared(Sectioned *history, const Visit *visit, Stretch stretch, Segment *lowest) {
    Shared *shared = shared_for(history, visit->use->mode, stretch, lowest);
    visit_each(lowest, stretch.end,
               &(Visit){ACT_ENTER, visit->use, .found = shared ? &shared->before : visit->found});
    if (!shared) return;
    if (history->shared) spread_shared(history);
    /* This look also tidies `before`, so that a crowd's looks only read it. */
    sources_include_all(visit->found, &shared->before, ARROW_DATA);
    if (shared->is_wide) sources_thin(&shared->before, FEW_SOURCES);
    history->shared = shared;
}

/* A few segments are left apart, since the readers that cut them, as for a halo, are likely to come again. */
static void enter_alone(Sectioned *history, const Visit *visit, Stretch stretch, Segment *lowest) {
    const bool joins_them = !ends_within(lowest, stretch.end, MOST_LEFT_APART);
    visit_each(lowest, stretch.end, visit);
    while (joins_them && starts_before(lowest->next, stretch.end))
        segments_swallow_next(&history->segments, lowest);
}

static void rearrange(Sectioned *history, const Visit *visit) {
    const Stretch stretch = stretch_of(history, visit->use);
    Shared *shared = history->shared;
    if (visit->act != ACT_ADD && disturbs(shared, visit, stretch)) {
        if (visit->act == ACT_REPLACE) {
            sources_replace(&shared->before, visit->old, visit->user);
            sources_replace(&shared->readers, visit->old, visit->user);
        } else {
            spread_shared(history);
        }
    }
    if (visit->act != ACT_ENTER) {
        visit_each(segments_find(&history->segments, stretch.first), stretch.end, visit);
        return;
    }
    segments_limit(&history->segments);
    (use_is_shared(visit->use) ? enter_shared : enter_alone)(history, visit, stretch,
                                                             cut_out(&history->segments, stretch));
}

/* One thread cuts many sections much faster than many threads cut one each. Gives whether it has. */
static bool cut_ahead(Sectioned *history, const Use *use) {
    Guess guess = stride_guess(&history->stride, stretch_of(history, use).first, use->bytes, history->bytes);
    for (size_t index = 0; index < guess.count; index++, guess.first += guess.step) {
        Segment *lowest = cut_out(&history->segments, stretch_at(history, guess.first, use->bytes));
        atomic_store_explicit(&lowest->is_guess, true, memory_order_relaxed);
    }
    return guess.count;
}

static void begin_crowd(Sectioned *history) {
    history->calm_visits = CALM_VISITS;
    if (!history->crowd) history->crowd = crowd_new();
    crowd_open(history->crowd);
}

void sectioned_visit(Sectioned *history, const Visit *visit) {
    if (history->calm_visits == CALM_VISITS) {
        if (sectioned_try_visit(history, visit)) return;
        stride_confirm(&history->stride, crowd_close(history->crowd));
        if (history->shared) crowd_gather(history->crowd, &history->shared->readers);
    } else if (visit_calmly(history, visit, NULL)) {
        if (++history->calm_visits == CALM_VISITS) begin_crowd(history);
        return;
    }
    history->calm_visits = 0;
    rearrange(history, visit);
    if (visit->act == ACT_ENTER && cut_ahead(history, visit->use)) begin_crowd(history);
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
