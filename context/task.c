#include "context/task.h"

Task *task_new(Local *local, Task *parent, void (*on_finish)(Local *local, Task *task), void *subject) {
    Task *task = POOL_NEW(&local->pools, Task);
    *task = (Task){.count = 1, .parent = parent, .on_finish = on_finish, .subject = subject};
    return task;
}

Task *task_open(Local *local) {
    Task *task = POOL_NEW(&local->pools, Task);
    *task = (Task){.count = TASK_OPEN_BIAS, .ties = TASK_IS_UNLINKED};
    return task;
}

void task_add_outcome(Task *task, Outcome outcome) {
    if (forewarner) forewarner->warn(task, outcome);
    outcome_add(&task->outcome, outcome);
}

static Task *pass_upward(Local *local, Task *task) {
    Task *parent = task->parent;
    if (UNLIKELY(task->outcome.failure)) {
        if (parent)
            task_add_outcome(parent, task->outcome);
        else
            failure_release(task->outcome.failure);
    }
    POOL_FREE(&local->pools, task);
    return parent;
}

void task_count_down(Local *local, Task *task, int64_t count) {
    for (; task && atomic_fetch_sub_explicit(&task->count, count, memory_order_acq_rel) == count; count = 1) {
        if (task->on_finish) task->on_finish(local, task);
        task = pass_upward(local, task);
    }
}

Task *task_skip_relays(Local *local, Task *task) {
    while (atomic_load_explicit(&task->count, memory_order_acquire) == 1 && !task->on_finish && task->parent)
        task = pass_upward(local, task);
    return task;
}
