/* Counting tasks until they are finished.
 *
 * A chain of gears holds one count on some Task, and gives it up when the chain and all that it started
 * have ended. A chain gets a Task of its own only when it queues a child. That one is open at first: the
 * chain tallies its children privately, against a bias, so starting one writes no shared line.
 *
 * Tasks form a tree by `above`, which tells a waiter its own descendants. Any thread may walk up it from a
 * Task that may have been freed: its memory is only ever reused for a Task, with a new `serial`. */
#ifndef GEARS_TASK_H
#define GEARS_TASK_H

#include "context/task/observer.h"

/* The bits of `fail_fast_flags`; see src/remote/control/fail_fast.h. */
enum { TASK_IS_UNLINKED = 1, TASK_HAS_EARLY_FAILURE = 2 };

#define TASK_OPEN_BIAS (INT64_C(1) << 62)

/* What the throttle knows of an open Task's children. */
typedef struct ThrottleState {
    uint32_t limit;     /* on the unfinished ones; 0 until it is first needed */
    uint32_t doublings; /* of the limit on bytes */
    size_t bytes;       /* of the data gears that the chain has let go of since the mark */
    int64_t mark;       /* the number started then */
} ThrottleState;

struct Task {
    /* Each fall is acquire-release, so whoever sees the last one sees all that the tasks did. */
    _Atomic(int64_t) count;
    Failure *failure;
    Task *parent; /* gets what is left of the failure, and a count, when this finishes; may be NULL */
    void (*on_finish)(Local *local, Task *task);
    union {
        void *subject;   /* for `on_finish` */
        int64_t started; /* while open, in between two gears of the chain */
    };
    uint64_t detail; /* for `on_finish` */
    _Atomic(uint8_t) fail_fast_flags;
    _Atomic(uint32_t) depth;  /* no less than that of the one above it */
    _Atomic(uint64_t) serial; /* 0 once freed */
    _Atomic(Task *) above;
    ThrottleState throttle;
};

/* A Task whose descendants are looked for. It need not stay alive. */
typedef struct Ancestor {
    uint64_t serial;
    uint64_t known_serial; /* of the last descendant found, to end a walk early */
    uint32_t depth;
} Ancestor;

ALWAYS_INLINE Ancestor ancestor_at(const Task *task) {
    return (Ancestor){task->serial, task->serial, task->depth};
}

/* Whether what counts in `task`, which may be NULL, descends from the ancestor. A yes is right if `task`
 * stays alive meanwhile. One that is over a thousand Tasks further down gets a no. */
bool task_descends(const Task *task, Ancestor *ancestor);

/* With one count, which stands for one on `parent`. */
Task *task_new(Local *local, Task *parent, void (*on_finish)(Local *local, Task *task), void *subject);
Task *task_open(Local *local, Task *above);
void task_free(Local *local, Task *task);

/* For one that has no parent, before anything counts in it. `above` must outlive it. */
void task_place_below(Task *task, Task *above);

/* Of `started` children of an open Task. */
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

/* Sets the parent of an open Task, skipping the closed ones that wait only for the caller, so that a task
 * that starts its successor for ever stays small. The caller's count on `parent` passes to the one that is
 * set. */
void task_set_parent(Local *local, Task *task, Task *parent);

#endif
