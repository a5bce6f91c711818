/* The root scope of a data gear, and the holds that keep it alive. The maker claims in the root scope, and so
 * does anyone once the data gear is kept.
 *
 * While only its maker can claim a data gear, the `root_lock` of the maker's thread guards its root scope. It
 * is marked kept or shared under that lock, and from then on has a lock of its own. A call takes the locks of
 * all its data gears, so that its claims are made atomically.
 *
 * Lock order: the thread's lock or that of the named queues, and then the data gears' by address. No event is
 * signalled under any of them. */
#ifndef GEARS_ROOT_H
#define GEARS_ROOT_H

#include "context/data/data.h"

/* The data gears whose root scopes are locked together, in order of address. */
typedef struct RootGuard {
    unsigned count;
    bool has_thread_lock;
    Data **members, *few[GEARS_MOST_DATA_PARAMETERS]; /* a caller with more supplies the room */
} RootGuard;

ALWAYS_INLINE bool root_has_own_lock(const Data *data) {
    return data_flags(data) & (DATA_KEPT | DATA_SHARED);
}

/* Marks it as shared. The caller holds no lock, unless it is kept. */
void root_share(Data *data);

ALWAYS_INLINE void root_guard_start(RootGuard *guard) {
    guard->members = guard->few;
    guard->count = 0;
    guard->has_thread_lock = false;
}

ALWAYS_INLINE void root_guard_add(const Local *local, RootGuard *guard, Data *data) {
    if (UNLIKELY(data->maker != local)) root_share(data);
    guard->has_thread_lock |= !root_has_own_lock(data);
    guard->members[guard->count++] = data;
}

void root_lock_members(RootGuard *guard);
void root_unlock_members(const RootGuard *guard);

ALWAYS_INLINE void root_lock(Local *local, RootGuard *guard) {
    if (guard->has_thread_lock) spin_lock(&local->root_lock);
    for (unsigned index = 0; index < guard->count; index++) {
        if (LIKELY(!root_has_own_lock(guard->members[index]))) continue;
        root_lock_members(guard);
        return;
    }
    guard->count = 0;
}

ALWAYS_INLINE void root_unlock(Local *local, const RootGuard *guard) {
    if (UNLIKELY(guard->count)) root_unlock_members(guard);
    if (guard->has_thread_lock) spin_unlock(&local->root_lock);
}

ALWAYS_INLINE void root_lock_one(Local *local, RootGuard *guard, Data *data) {
    root_guard_start(guard);
    root_guard_add(local, guard, data);
    root_lock(local, guard);
}

/* The caller of these two has locked the root scope. */
ALWAYS_INLINE void root_note_handed_on(Data *data) {
    if (data->is_handed_on) return;
    data->is_handed_on = true;
    data_set_private_to(data, NULL);
}
ALWAYS_INLINE Grant root_claim_block(Local *local, const Range *range, Pitch pitch, gears_mode mode) {
    Data *data = range->data;
    root_note_handed_on(data);
    return scope_claim(local, &data->root, range, pitch, range->bytes == data->bytes, mode);
}

ALWAYS_INLINE Grant root_claim(Local *local, const Range *range, gears_mode mode) {
    return root_claim_block(local, range, NO_PITCH, mode);
}

/* For a record that may have been freed, or reused, since it was that of these bytes. If it has a lock of its
 * own and is still theirs, takes a hold. A wrap may have none left, and yet wait for its value from a device.
 */
typedef enum Life { LIFE_UNKNOWN, LIFE_RETAINED, LIFE_BEING_FETCHED } Life;
Life root_try_retain(Data *data, const char *memory, size_t bytes);

/* As it is freed. A record with a lock of its own is therefore alive while that lock is held. */
void root_drop_own_lock(Data *data);

/* Undoes the claim whose event is `done`, if it is the only one in the scope, and returns whether it did.
 * Unlike a release, that leaves no event behind. */
bool root_withdraw(Local *local, Data *data, Event *done);

/* Whether every claim has been released; see scope_is_quiet. */
bool root_is_quiet(Local *local, Data *data, bool is_thorough);

/* Whether pending or named data gears have been used. Without them a task waits only for earlier ones. */
bool claims_may_await_later_tasks(void);
void claims_note_may_await_later(void);

/* Called by the maker, right after it has made the data gear. */
void root_make_pending(Local *local, Data *data);

/* A pending data gear's gate is the event that its claims wait for. The first caller gets it, with its count;
 * the others get NULL. */
Event *root_take_gate(Data *data);

/* The caller holds or has claimed it. */
void root_keep(Data *data);

/* Drops a keep. Returns false if there is none. */
bool root_release(Local *local, Data *data);

/* Drops a hold, once the claims made so far have been released. */
void root_end_hold(Local *local, Data *data);

/* Runs the action once the claims made so far are released. Takes over its count. The caller has a hold. */
void root_after_claims(Local *local, Data *data, Action *action);

/* Keeps `data` until `owner` is freed. */
void root_own(Data *owner, Data *data);

#endif
