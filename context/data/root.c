#include "context/data/root.h"

#include "base/memory.h"

#include <stdlib.h>

static void mark(Data *data, uint8_t flag) {
    const bool changes_lock = !root_has_own_lock(data);
    if (changes_lock) spin_lock(&data->maker->root_lock);
    atomic_fetch_or(&data->flags, flag);
    if (changes_lock) spin_unlock(&data->maker->root_lock);
}

void root_share(Data *data) {
    if (!(data_flags(data) & DATA_SHARED)) mark(data, DATA_SHARED);
}

static void lock_data(Data *data) {
    while (atomic_fetch_or(&data->flags, DATA_LOCKED) & DATA_LOCKED)
        for (unsigned spins = 0; data_flags(data) & DATA_LOCKED; spins++)
            spins < 200 ? spin_pause() : (void)sched_yield();
}

static void unlock_data(Data *data) { atomic_fetch_and(&data->flags, (uint8_t)~DATA_LOCKED); }

__attribute__((no_sanitize_address)) static bool lock_if_alive(Data *data) {
    for (uint8_t flags; (flags = data->flags) & (DATA_KEPT | DATA_SHARED); sched_yield())
        if (!(flags & DATA_LOCKED) &&
            atomic_compare_exchange_strong(&data->flags, &flags, flags | DATA_LOCKED))
            return true;
    return false;
}

Life root_try_retain(Data *data, const char *memory, size_t bytes) {
    if (!lock_if_alive(data)) return LIFE_UNKNOWN;
    Life life = LIFE_UNKNOWN;
    if (data->memory == memory && data->bytes == bytes) {
        if (data_try_retain(data))
            life = LIFE_RETAINED;
        else if (data->storage == STORAGE_WRAP && data_flags(data) & DATA_HAS_COPIES)
            life = LIFE_BEING_FETCHED;
    }
    unlock_data(data);
    return life;
}

void root_drop_own_lock(Data *data) {
    lock_data(data);
    atomic_fetch_and(&data->flags, (uint8_t) ~(DATA_KEPT | DATA_SHARED | DATA_LOCKED));
}

static int by_address(const void *a, const void *b) {
    const uintptr_t one = (uintptr_t) * (Data *const *)a, other = (uintptr_t) * (Data *const *)b;
    return (one > other) - (one < other);
}

/* Leaves as members only those that have a lock of their own, each once. */
void root_lock_members(RootGuard *guard) {
    Data **members = guard->members;
    unsigned count = 0;
    if (UNLIKELY(members != guard->few)) qsort((void *)members, guard->count, sizeof(Data *), by_address);
    for (unsigned index = 0; index < guard->count; index++) {
        Data *data = members[index];
        if (LIKELY(!root_has_own_lock(data))) continue;
        unsigned at = count;
        while (at && (uintptr_t)members[at - 1] > (uintptr_t)data) at--;
        if (at && members[at - 1] == data) continue;
        for (unsigned later = count++; later > at; later--) members[later] = members[later - 1];
        members[at] = data;
    }
    guard->count = count;
    for (unsigned index = 0; index < count; index++) lock_data(members[index]);
}

void root_unlock_members(const RootGuard *guard) {
    for (unsigned index = 0; index < guard->count; index++) unlock_data(guard->members[index]);
}

/* Only the scope watches the event, so under the lock it gains no edge and no count. */
bool root_withdraw(Local *local, Data *data, Event *done) {
    RootGuard guard;
    root_lock_one(local, &guard, data);
    Scope *root = &data->root;
    const bool is_alone = root->current == done && done->kind <= EVENT_PADDED &&
                          event_has_one_watcher(done) && done->count == 1 && !done->edges &&
                          event_forget_if_fired(local, &root->before);
    if (is_alone) scope_start(root);
    root_unlock(local, &guard);
    if (is_alone) event_free(local, done);
    return is_alone;
}

bool root_is_quiet(Local *local, Data *data, bool is_thorough) {
    RootGuard guard;
    root_lock_one(local, &guard, data);
    const bool is_quiet = scope_is_quiet(local, &data->root, is_thorough);
    if (is_quiet && !(data_flags(data) & DATA_KEPT)) data->is_handed_on = false;
    root_unlock(local, &guard);
    return is_quiet;
}

static struct { APART atomic_bool is_set; } may_await_later;

bool claims_may_await_later_tasks(void) { return may_await_later.is_set; }

void claims_note_may_await_later(void) {
    if (!may_await_later.is_set) may_await_later.is_set = true;
}

void root_make_pending(Local *local, Data *data) {
    claims_note_may_await_later();
    data->root = scope_behind(event_new(local));
    data->root.current->is_gate = true;
    atomic_init(&data->gate, data->root.current);
    atomic_fetch_or(&data->flags, DATA_PENDING);
    data_set_private_to(data, NULL);
}

Event *root_take_gate(Data *data) {
    if (!(data_flags(data) & DATA_PENDING)) return NULL;
    Event *gate = atomic_exchange(&data->gate, NULL);
    atomic_fetch_and(&data->flags, (uint8_t)~DATA_PENDING);
    return (uintptr_t)gate & 1 ? NULL : gate; /* a late caller may find data_note_take's mark */
}

void root_keep(Data *data) {
    if (!(data_flags(data) & DATA_KEPT)) {
        data_set_private_to(data, NULL);
        mark(data, DATA_KEPT);
    }
    if (!atomic_fetch_add(&data->keeps, 1)) data_retain(data);
}

bool root_release(Local *local, Data *data) {
    uint32_t keeps = data->keeps;
    do {
        if (!keeps) return false;
    } while (!atomic_compare_exchange_weak(&data->keeps, &keeps, keeps - 1));
    if (keeps == 1) root_end_hold(local, data);
    return true;
}

static void drop_hold(Local *local, Action *action) { data_drop(local, action->range.data); }

/* The caller has locked the root scope. With no claim there is nothing to wait for, not even a gate. A later
 * claim has a hold of its own. */
ALWAYS_INLINE bool may_have_claims(const Data *data) {
    const Scope *root = &data->root;
    return data->is_handed_on && (root->has_sections || (root->current && !event_has_fired(root->current)));
}

void root_after_claims(Local *local, Data *data, Action *action) {
    RootGuard guard;
    root_lock_one(local, &guard, data);
    if (may_have_claims(data)) scope_order_before(local, &data->root, &action->event);
    root_unlock(local, &guard);
    event_signal(local, &action->event);
}

void root_end_hold(Local *local, Data *data) {
    RootGuard guard;
    root_lock_one(local, &guard, data);
    Action *drop = may_have_claims(data) ? action_new(local, drop_hold) : NULL;
    if (drop) {
        drop->range.data = data;
        scope_order_before(local, &data->root, &drop->event);
    }
    root_unlock(local, &guard);
    if (drop)
        event_signal(local, &drop->event);
    else
        data_drop(local, data);
}

void root_own(Data *owner, Data *data) {
    DataExtra *extra = data_extra(owner);
    root_keep(data);
    spin_lock(&extra->owned_lock);
    const size_t count = extra->owned_count++;
    if (!(count & (count - 1)))
        extra->owned = memory_resize(extra->owned, (count ? 2 * count : 1) * sizeof(Data *));
    extra->owned[count] = data;
    spin_unlock(&extra->owned_lock);
}
