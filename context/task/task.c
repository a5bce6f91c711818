#include "context/task/task.h"

#include "base/numbers.h"

enum { LONGEST_WALK = 1024 };

_Static_assert(sizeof(Task) <= POOL_TASK_BYTES, "a Task fits its cell");

void task_place_below(Task *task, Task *above) {
    const uint32_t depth = above ? atomic_load_explicit(&above->depth, memory_order_relaxed) : 0;
    atomic_store_explicit(&task->depth, depth + (depth < UINT32_MAX), memory_order_release);
    atomic_store_explicit(&task->above, above, memory_order_release);
}

/* Field by field, since task_descends may be reading the atomic ones. */
ALWAYS_INLINE Task *start(Local *local, int64_t count, Task *above) {
    Task *task = pool_take(&local->pools, POOL_TASK_CLASS);
    atomic_init(&task->count, count);
    task->failure = NULL;
    task->parent = NULL;
    task->on_finish = NULL;
    task->subject = NULL;
    task->detail = 0;
    task->has_leases = false;
    atomic_init(&task->fail_fast_flags, count == TASK_OPEN_BIAS ? TASK_IS_UNLINKED : 0);
    atomic_init(&task->throttle.held, NULL);
    atomic_init(&task->throttle.limit, 0);
    task_place_below(task, above);
    /* Each thread's serials start from a hash, so that they are far from every other thread's. */
    atomic_store_explicit(&task->serial, scatter((uintptr_t)local) + ++local->tasks_made,
                          memory_order_release);
    return task;
}

Task *task_new(Local *local, Task *parent, void (*on_finish)(Local *local, Task *task), void *subject) {
    Task *task = start(local, 1, parent);
    task->parent = parent;
    task->on_finish = on_finish;
    task->subject = subject;
    return task;
}

Task *task_open(Local *local, Task *above) { return start(local, TASK_OPEN_BIAS, above); }

static NEVER_INLINE void free_attachments(Local *local, Task *task) {
    if (task->throttle.held) held_memory_remove(task->throttle.held, 0);
    if (task->has_leases) task->leases->destroy(local, task->leases);
}

void task_free(Local *local, Task *task) {
    if (UNLIKELY(task->throttle.held || task->has_leases)) free_attachments(local, task);
    atomic_store_explicit(&task->serial, 0, memory_order_release);
    pool_give(&local->pools, POOL_TASK_CLASS, task);
}

/* A Task is freed only when no live Task has it as `above`. So if `at` is unchanged after the next one's
 * serial has been read, that serial was above it. Otherwise the walk starts again. */
__attribute__((no_sanitize_address)) bool task_walks_up_to(const Task *task, Ancestor *ancestor) {
    const Task *at = task;
    const uint64_t first_serial = task->serial;
    uint64_t serial = first_serial;
    for (int steps = 0; first_serial && steps < LONGEST_WALK; steps++) {
        if (serial == ancestor->serial || serial == ancestor->known_serial) {
            ancestor->known_serial = first_serial;
            return true;
        }
        const Task *next = at->above;
        const bool ends = !next || at->depth < ancestor->depth;
        const uint64_t next_serial = next ? next->serial : 0;
        const bool is_unchanged = at->above == next && at->serial == serial;
        if (is_unchanged ? ends : at == task && at->serial != serial) return false;
        at = is_unchanged ? next : task;
        serial = is_unchanged ? next_serial : first_serial;
    }
    return false;
}

void task_add_failure(Task *task, Failure *failure) {
    OBSERVE(task_fails, (task, failure));
    failure_add(&task->failure, failure);
}

static Task *pass_upward(Local *local, Task *task) {
    Task *parent = task->parent;
    if (UNLIKELY(task->failure)) {
        if (parent)
            task_add_failure(parent, task->failure);
        else
            failure_release(task->failure);
    }
    task_free(local, task);
    return parent;
}

void task_count_down(Local *local, Task *task, int64_t count) {
    for (; task && atomic_fetch_sub_explicit(&task->count, count, memory_order_acq_rel) == count; count = 1) {
        if (task->on_finish) task->on_finish(local, task);
        task = pass_upward(local, task);
    }
}

void task_set_parent(Local *local, Task *task, Task *parent) {
    while (atomic_load_explicit(&parent->count, memory_order_acquire) == 1 && !parent->on_finish &&
           parent->parent) {
        atomic_store_explicit(&task->above, parent->parent, memory_order_release);
        parent = pass_upward(local, parent);
    }
    task->parent = parent;
}
