/* Join counters: a Task counts unfinished tasks.
 *
 * A chain (gears linked by goto) holds one count on some Task, and drops it when the chain and all that it
 * started have ended. A chain gets a Task of its own only when it queues a child. That Task is *open* at
 * first: its count starts at a large bias and the chain counts its children privately, so starting one writes
 * no shared cache line.
 *
 * Tasks form a tree by `above`, which tells a waiter its own descendants. Any thread may walk up it, even
 * from a freed Task: its memory is only ever reused for a Task, with a new `serial`. */
#ifndef GEARS_TASK_H
#define GEARS_TASK_H

#include "context/task/held_memory.h"
#include "context/task/observer.h"

/* The bits of `fail_fast_flags`; see src/remote/control/fail_fast.h. */
enum { TASK_IS_UNLINKED = 1, TASK_HAS_EARLY_FAILURE = 2 };

#define TASK_OPEN_BIAS (INT64_C(1) << 62)

/* What the throttle knows of an open Task's children. */
typedef struct ThrottleState {
    _Atomic(HeldMemory *) held; /* NULL until it is first needed */
    _Atomic(uint32_t) limit;    /* on the unfinished ones; 0 while the chain has started only a few */
} ThrottleState;

/* The header of the leases on the heap that a chain's tasks have; see leases.h. */
typedef struct TaskLeases {
    void (*destroy)(Local *local, struct TaskLeases *leases);
} TaskLeases;

struct Task {
    /* Each decrement is acquire-release, so the thread that makes the last sees all that the tasks did. */
    _Atomic(int64_t) count;
    Failure *failure;
    Task *parent; /* is counted down, and gets any unhandled failure, when this finishes; may be NULL */
    void (*on_finish)(Local *local, Task *task);
    union {
        void *subject;   /* for `on_finish` */
        int64_t started; /* while open, between two gears of the chain */
    };
    union {
        uint64_t detail;    /* for `on_finish` */
        TaskLeases *leases; /* if it `has_leases` */
    };
    _Atomic(uint8_t) fail_fast_flags;
    bool has_leases;
    _Atomic(uint32_t) depth;  /* no less than that of the one above it */
    _Atomic(uint64_t) serial; /* 0 once freed */
    _Atomic(Task *) above;
    ThrottleState throttle;
};

/* Identifies a Task in a search for its descendants. The Task need not stay alive. */
typedef struct Ancestor {
    const Task *task; /* NULL unless it is sure to stay alive */
    uint64_t serial;
    uint64_t known_serial; /* of the last descendant found, to end a walk early */
    uint32_t depth;
} Ancestor;

ALWAYS_INLINE Ancestor ancestor_at(const Task *task) {
    return (Ancestor){task, task->serial, task->serial, task->depth};
}

/* Whether the tasks counted in `task`, which may be NULL, descend from the ancestor. True is reliable if
 * `task` stays alive meanwhile. The result is false for a Task over about a thousand levels down. */
bool task_walks_up_to(const Task *task, Ancestor *ancestor);
ALWAYS_INLINE bool task_descends(const Task *task, Ancestor *ancestor) {
    return task && (task == ancestor->task || task_walks_up_to(task, ancestor));
}

/* The new Task has one count, and takes over the caller's count on `parent`. */
Task *task_new(Local *local, Task *parent, void (*on_finish)(Local *local, Task *task), void *subject);
Task *task_open(Local *local, Task *above);
void task_free(Local *local, Task *task);

/* For a Task with no parent, before it counts anything. `above` must outlive it. */
void task_place_below(Task *task, Task *above);

/* How many of an open Task's `started` children are unfinished. */
ALWAYS_INLINE int64_t task_unfinished(const Task *task, int64_t started) {
    return started - (TASK_OPEN_BIAS - atomic_load_explicit(&task->count, memory_order_acquire));
}

void task_count_down(Local *local, Task *task, int64_t count);

/* Takes over the failure. The caller has a count on the Task. */
void task_add_failure(Task *task, Failure *failure);

/* Around a change to an open Task's `parent` or `on_finish`. */
ALWAYS_INLINE void task_unlink(Task *task) { OBSERVE(task_unlink, (task)); }
ALWAYS_INLINE void task_link(Task *task) { OBSERVE(task_link, (task)); }

/* The caller has unlinked it and set `parent`, and `on_finish` if it wants one. */
ALWAYS_INLINE void task_close(Local *local, Task *task, int64_t started) {
    if (task->parent) atomic_store_explicit(&task->above, task->parent, memory_order_release);
    task_link(task);
    task_count_down(local, task, TASK_OPEN_BIAS - started);
}

/* Sets the parent of an open Task, freeing the closed ancestors that wait only for the caller, so that a task
 * that starts its successor for ever stays small. The caller's count on `parent` moves to the one set. */
void task_set_parent(Local *local, Task *task, Task *parent);

#endif
