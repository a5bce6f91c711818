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
    History *fresh = POOL_NEW(&own_belongings()->pools, History);
    *fresh = (History){.bytes = (uint32_t)smaller(data->bytes, UINT32_MAX)};
    if (data_attach_history(data, fresh)) return fresh;
    POOL_FREE(&own_belongings()->pools, fresh);
    return data_history(data);
}

ALWAYS_INLINE History *history_of(Data *data) {
    History *history = data_history(data);
    return history ? history : attach(data);
}

/* Another core used it last, so it waits in line until it has been fetched. */
void history_drop(History *history) {
    Belongings *own = own_belongings();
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
static Sectioned *sectioned_of(History *history) {
    if (!history->is_sectioned) {
        history->sectioned = sectioned_new(&history->whole);
        history->is_sectioned = true;
    }
    return history->sectioned;
}

/* The same. */
ALWAYS_INLINE bool stays_whole(const History *history, const Use *use) {
    const size_t whole = history->bytes < UINT32_MAX ? history->bytes : use->data->bytes;
    return !history->is_sectioned && use->bytes == whole &&
           (!use_is_shared(use) || history->whole.current.count < CROWD_BEGINS_AT);
}

static const History **place_among_crowded(const History *history) {
    return &own_belongings()->crowded[(scatter((uintptr_t)history) >> 32) % CROWDED_KNOWN];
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

/* ---- Uses ---- */

void history_enter(const Use *use, Source user, Sources *found) {
    History *history = history_of(use->data);
    if (history->is_sectioned && sectioned_try_enter(history->sectioned, use, found)) {
        *place_among_crowded(history) = history;
        return;
    }
    spin_lock(&history->lock);
    if (stays_whole(history, use)) {
        users_collect(&history->whole, use, found);
        if (use_is_shared(use))
            users_begin_sharing(&history->whole, use->mode);
        else
            users_set_only(&history->whole, user);
    } else {
        sectioned_enter(sectioned_of(history), use, user, found);
    }
    spin_unlock(&history->lock);
}

void history_peek(const Use *use, Sources *found) {
    History *history = history_of(use->data);
    spin_lock(&history->lock);
    if (history->is_sectioned)
        sectioned_peek(history->sectioned, use, found);
    else
        users_collect(&history->whole, use, found);
    spin_unlock(&history->lock);
}

void history_add(const Use *use, Source user) {
    History *history = history_of(use->data);
    if (history->is_sectioned && sectioned_try_add(history->sectioned, use, user)) return;
    spin_lock(&history->lock);
    if (history->is_sectioned) {
        sectioned_add(history->sectioned, use, user);
    } else {
        users_add(&history->whole, use, user);
        if (history->whole.current.capacity) history->has_grown = true;
    }
    spin_unlock(&history->lock);
}

void history_replace(const Use *use, Source old, Source fresh) {
    History *history = history_of(use->data);
    spin_lock(&history->lock);
    if (history->is_sectioned)
        sectioned_replace(history->sectioned, use, old, fresh);
    else
        users_replace(&history->whole, old, fresh);
    spin_unlock(&history->lock);
}

void history_put(Data *data, uint64_t key, Source put) {
    History *history = history_of(data);
    spin_lock(&history->lock);
    sectioned_put(sectioned_of(history), key, put);
    spin_unlock(&history->lock);
}

void history_take(Data *data, uint64_t key, bool leaves_it, Sources *found) {
    History *history = history_of(data);
    spin_lock(&history->lock);
    if (history->is_sectioned) sectioned_take(history->sectioned, key, leaves_it, found);
    spin_unlock(&history->lock);
}
