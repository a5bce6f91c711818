/* Counting tasks until they are finished.
 *
 * A chain of gears holds one count on some Task, and gives it up when the chain and all that it started
 * have ended. A chain gets a Task of its own only when it queues a child. That one is open at first: the
 * chain tallies its children privately, against a bias, so starting one writes no shared line. */
#ifndef GEARS_TASK_H
#define GEARS_TASK_H

#include "context/forewarner.h"

#define TASK_OPEN_BIAS (INT64_C(1) << 62)

struct Task {
    /* Each fall is acquire-release, so whoever sees the last one sees all that the tasks did. */
    _Atomic(int64_t) count;
    Outcome outcome;
    Task *parent; /* gets what is left of the outcome, and a count, when this finishes; may be NULL */
    void (*on_finish)(Local *local, Task *task);
    union {
        void *subject;   /* for `on_finish` */
        int64_t started; /* while open, in between two gears of the chain */
    };
    uint64_t detail;       /* for `on_finish`; while open, the throttle's limit */
    _Atomic(uint8_t) ties; /* for the forewarner */
};

/* With one count, which stands for one on `parent`. */
Task *task_new(Local *local, Task *parent, void (*on_finish)(Local *local, Task *task), void *subject);
Task *task_open(Local *local);

/* Of `started` children of an open Task. */
ALWAYS_INLINE int64_t task_unfinished(const Task *task, int64_t started) {
    return started - (TASK_OPEN_BIAS - atomic_load_explicit(&task->count, memory_order_acquire));
}

void task_count_down(Local *local, Task *task, int64_t count);

/* Takes over the outcome. The caller has a count on the Task. */
void task_add_outcome(Task *task, Outcome outcome);

/* Around a change to an open Task's `parent` or `on_finish`. */
ALWAYS_INLINE void task_unlink(Task *task) {
    if (UNLIKELY(forewarner)) forewarner->unlink(task);
}
ALWAYS_INLINE void task_link(Task *task) {
    if (UNLIKELY(forewarner)) forewarner->link(task);
}

/* The caller has unlinked it and set `parent`, and `on_finish` if it wants one. */
ALWAYS_INLINE void task_close(Local *local, Task *task, int64_t started) {
    task_link(task);
    task_count_down(local, task, TASK_OPEN_BIAS - started);
}

/* Skips the closed Tasks that wait only for the caller, so that a task that starts its successor for ever
 * stays small. The caller has a count on `task`, and gets one on the result in its place. */
Task *task_skip_relays(Local *local, Task *task);

#endif
