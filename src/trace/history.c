#include "trace/history.h"

#include "base/numbers.h"
#include "trace/belongings.h"
#include "trace/crowd.h"
#include "trace/sectioned.h"

/* Most data gears are only ever used whole, by a few tasks at a time, and need no more than this. */
typedef struct History {
    SpinLock lock;
    atomic_bool is_sectioned; /* once set, it stays, and `sectioned` may be read without the lock */
    bool has_grown; /* `whole` may have memory of its own; if not, a drop needs only the first line */
    uint32_t bytes; /* of the data gear, or UINT32_MAX if it has more */
    union {
        Users whole;
        Sectioned *sectioned;
    };
} History;

_Static_assert(sizeof(History) == 2 * (size_t)CACHE_LINE, "no two histories share a line");

/* ---- Making and dropping ---- */

static NEVER_INLINE History *attach(Data *data) {
    History *fresh = POOL_NEW(&own_thread_state()->pools, History);
    *fresh = (History){.bytes = (uint32_t)smaller(data->bytes, UINT32_MAX)};
    if (data_attach_history(data, fresh)) return fresh;
    POOL_FREE(&own_thread_state()->pools, fresh);
    return data_history(data);
}

ALWAYS_INLINE History *history_of(Data *data) {
    History *history = data_history(data);
    return history ? history : attach(data);
}

/* Another core used it last, so it waits in line until it has been fetched. */
void history_drop(History *history) {
    ThreadState *own = own_thread_state();
    History **place = &own->dropped[own->next_drop++ % DROPS_DELAYED], *oldest = *place;
    *place = history;
    if (history) prefetch_for_write(history);
    if (!oldest) return;
    if (oldest->is_sectioned)
        sectioned_free(oldest->sectioned);
    else if (oldest->has_grown)
        users_forget(&oldest->whole);
    POOL_FREE(&own->pools, oldest);
}

void history_free_dropped(void) {
    for (int count = 0; count < DROPS_DELAYED; count++) history_drop(NULL);
}

/* ---- Its two forms ---- */

/* The caller has the lock. */
static Sectioned *sectioned_of(History *history, const Data *data) {
    if (!history->is_sectioned) {
        history->sectioned = sectioned_new(data, &history->whole);
        history->is_sectioned = true;
    }
    return history->sectioned;
}

ALWAYS_INLINE bool stays_whole(const History *history, const Use *use) {
    const size_t whole = history->bytes < UINT32_MAX ? history->bytes : use->data->bytes;
    return use->bytes == whole && (!use_is_shared(use) || history->whole.current.count < CROWD_BEGINS_AT);
}

static const History **place_among_crowded(const History *history) {
    return &own_thread_state()->crowded[(scatter((uintptr_t)history) >> 32) % CROWDED_KNOWN];
}

/* To fetch a crowd's history for writing would take it from all the others, who only read it. */
void history_prefetch(const Data *data) {
    const History *history = data_history(data);
    if (!history) {
        __builtin_prefetch(&data->bytes);
    } else if (*place_among_crowded(history) != history) {
        prefetch_for_write(history);
        prefetch_for_write((const char *)history + CACHE_LINE);
    }
}

void history_prefetch_section(const Use *use) {
    const History *history = data_history(use->data);
    if (history && *place_among_crowded(history) == history && history->is_sectioned)
        sectioned_prefetch(history->sectioned, use);
}

/* ---- Uses ---- */

ALWAYS_INLINE void make_visit(const Visit visit) {
    History *history = history_of(visit.use->data);
    if (history->is_sectioned && sectioned_try_visit(history->sectioned, &visit)) {
        *place_among_crowded(history) = history;
        return;
    }
    spin_lock(&history->lock);
    if (history->is_sectioned || (visit.act == ACT_ENTER && !stays_whole(history, visit.use))) {
        sectioned_visit(sectioned_of(history, visit.use->data), &visit);
    } else {
        users_visit(&history->whole, &visit);
        if (history->whole.current.capacity) history->has_grown = true;
    }
    spin_unlock(&history->lock);
}

void history_peek(const Use *use, Sources *found) { make_visit((Visit){ACT_PEEK, use, .found = found}); }
void history_enter(const Use *use, Source user, Sources *found) {
    make_visit((Visit){ACT_ENTER, use, user, .found = found});
}
void history_add(const Use *use, Source user) { make_visit((Visit){ACT_ADD, use, .user = user}); }
void history_replace(const Use *use, Source old, Source fresh) {
    make_visit((Visit){ACT_REPLACE, use, .user = fresh, .old = old});
}

void history_put(Data *data, uint64_t key, Source put) {
    History *history = history_of(data);
    spin_lock(&history->lock);
    sectioned_put(sectioned_of(history, data), key, put);
    spin_unlock(&history->lock);
}

void history_take(Data *data, uint64_t key, bool leaves_it, Sources *found) {
    History *history = history_of(data);
    spin_lock(&history->lock);
    if (history->is_sectioned) sectioned_take(history->sectioned, key, leaves_it, found);
    spin_unlock(&history->lock);
}
