#include "context/submit/task_names.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "context/submit/named.h"

enum { SHARD_BITS = 5, SLOT_BITS = 32 - SHARD_BITS };

typedef struct Slot {
    Edge *waiting;
    Failure *failure;
    uint32_t generation; /* from 1, so that no name is zero */
    uint32_t next_free;  /* 1 + its index, or 0 */
} Slot;

typedef struct NameShard {
    APART SpinLock lock;
    Slot *slots;
    uint32_t count, capacity, first_free;
} NameShard;

static NameShard shards[1 << SHARD_BITS];

static NameShard *lock_shard(gears_task name) {
    NameShard *shard = &shards[(uint32_t)name >> SLOT_BITS];
    spin_lock(&shard->lock);
    return shard;
}

static uint32_t index_of(gears_task name) { return name & ((1U << SLOT_BITS) - 1); }

static void cancel(Local *local, Call *call, Failure *failure) {
    call_cancel(local, call, failure_of_cancelled(call->site, call->gear->name, failure_retain(failure)));
}

static void finish(Local *local, Task *task) {
    NameShard *shard = lock_shard(task->detail);
    Slot *slot = &shard->slots[index_of(task->detail)];
    Edge *waiting = slot->waiting;
    slot->waiting = NULL;
    slot->failure = failure_retain(task->failure);
    if (!slot->failure && ++slot->generation != UINT32_MAX) {
        slot->next_free = shard->first_free;
        shard->first_free = index_of(task->detail) + 1;
    }
    spin_unlock(&shard->lock);
    while (waiting) {
        Edge *edge = waiting;
        waiting = edge->next;
        cancel(local, edge->call, task->failure);
        call_task_finished(local, edge->call);
        POOL_FREE(&local->pools, edge);
    }
}

static uint32_t take_slot(NameShard *shard) {
    if (shard->first_free) {
        const uint32_t index = shard->first_free - 1;
        shard->first_free = shard->slots[index].next_free;
        return index;
    }
    if (shard->count == shard->capacity) {
        if (shard->capacity >> SLOT_BITS) memory_exhausted();
        shard->capacity = shard->capacity ? 2 * shard->capacity : 64;
        shard->slots = memory_resize(shard->slots, shard->capacity * sizeof(Slot));
    }
    shard->slots[shard->count] = (Slot){.generation = 1};
    return shard->count++;
}

Task *task_named(Local *local, Task *parent, gears_task *name) {
    const gears_task shard_bits = scatter((uintptr_t)local) >> (64 - SHARD_BITS) << SLOT_BITS;
    NameShard *shard = lock_shard(shard_bits);
    const uint32_t index = take_slot(shard);
    *name = (gears_task)shard->slots[index].generation << 32 | shard_bits | index;
    spin_unlock(&shard->lock);
    Task *task = task_new(local, parent, finish, NULL);
    task->detail = *name;
    return task;
}

void task_names_drop_messages(void) {
    static Failure *shared_failure;
    for (NameShard *shard = shards; shard < shards + (1 << SHARD_BITS); shard++) {
        spin_lock(&shard->lock);
        for (Slot *slot = shard->slots; shard->count && slot < shard->slots + shard->count; slot++) {
            if (!slot->failure || slot->failure == shared_failure || !failure_is_handled(slot->failure))
                continue;
            if (!shared_failure)
                shared_failure = failure_new(GEARS_FAILED, NULL, "a task failed before gears_shutdown");
            shared_failure->is_handled = true;
            failure_release(slot->failure);
            slot->failure = failure_retain(shared_failure);
        }
        spin_unlock(&shard->lock);
    }
}

bool task_name_is_valid(gears_task name) {
    if (!name) return true;
    NameShard *shard = lock_shard(name);
    const bool is_valid =
        name >> 32 && index_of(name) < shard->count && name >> 32 <= shard->slots[index_of(name)].generation;
    spin_unlock(&shard->lock);
    return is_valid;
}

bool task_wait_after(Local *local, Call *call, gears_task name) {
    if (!name) return false;
    NameShard *shard = lock_shard(name);
    Slot *slot = &shard->slots[index_of(name)];
    const bool is_current = slot->generation == name >> 32;
    Failure *failure = is_current ? slot->failure : NULL;
    if (is_current && !failure) {
        Edge *edge = POOL_NEW(&local->pools, Edge);
        *edge = (Edge){.next = slot->waiting, .call = call};
        slot->waiting = edge;
        call_follow_task(call);
    }
    spin_unlock(&shard->lock);
    cancel(local, call, failure);
    return is_current && !failure;
}

void task_each_after(const Task *task, void (*visit)(Call *call, void *argument), void *argument) {
    if (task->on_finish != finish) return;
    const Slot *slot = &shards[(uint32_t)task->detail >> SLOT_BITS].slots[index_of(task->detail)];
    for (const Edge *edge = slot->waiting; edge; edge = edge->next) visit(edge->call, argument);
}
