/* The one interface by which tools follow a run: the trace, the checker, GEARS_STATS, seeds, and fail fast in
 * a job of several ranks. The runtime reports each event with OBSERVE, which costs one test while there is no
 * observer. An observer leaves NULL the callbacks that it does not need. The others are called on the thread
 * where the event happens. */
#ifndef GEARS_OBSERVER_H
#define GEARS_OBSERVER_H

#include "context/gears_context.h"
#include "context/task/failure.h"
#include "context/task/local.h"

typedef struct Access Access;
typedef struct Resolved Resolved;
typedef struct Task Task;

typedef struct Observer {
    /* Starting. `par_goto`, `go_to` and `runtime_child` get a call that is complete but not yet submitted. */
    void (*claims)(Local *local, const Call *call, const Access *accesses, unsigned count);
    void (*par_goto)(Call *call, const gears_request *request, gears_task name);
    void (*par_goto_end)(void);
    void (*go_to)(Call *call, const gears_request *request);
    void (*join)(void);
    void (*runtime_child)(Call *call);

    /* A call is about to be admitted. One with no body on the host then has its claims released, and ends. */
    void (*call_ready)(const Call *call);
    void (*call_release)(Call *call);
    void (*call_end)(Call *call);

    /* Around a body with its reducers' copies. An observer of these makes every gear run in a frame. */
    void (*body_begin)(Frame *frame);
    void (*body_end)(Frame *frame);

    /* A loop begins once. Each thread that takes part enters it, runs chunks of indices, and leaves. */
    void (*loop_begin)(Call *call);
    void (*loop_enter)(Frame *frame);
    void (*loop_leave)(Frame *frame);
    void (*chunk_begin)(Call *call);
    void (*chunk_end)(Call *call, size_t first, size_t end);

    /* Around the launch of a whole call; and after each kernel that has run, for a part of a loop too. */
    void (*launch_begin)(Call *call);
    void (*launch_end)(Call *call);
    void (*kernel_ran)(const gears_gear *gear, uint64_t nanoseconds);

    /* What the running gear or thread does. `put_here` comes before a put to a key of this process. */
    void (*put_here)(const char *key, Data *data);
    void (*put_end)(const Frame *frame, const Resolved *resolved, const char *key, const gears_site *site);
    void (*wait_begin)(void);
    void (*wait_end)(void);
    void (*touch_begin)(void); /* around a wait for part of its tasks */
    void (*touch_end)(const Range *range, bool is_write);
    void (*settled)(const Range *range, bool is_write); /* it may touch these bytes again */
    void (*throttle_begin)(void);
    void (*throttle_end)(void);
    void (*thread_end)(void);

    /* A failure is about to be added to a Task, by a thread that has a count on it and holds no lock. */
    void (*task_fails)(Task *task, Failure *failure);
    /* Around a change to where an open Task's failure will go. */
    void (*task_unlink)(Task *task);
    void (*task_link)(Task *task);
    /* A frame with an open Task counts a child, or is between the two gears of a direct goto. */
    void (*child_counted)(Local *local, Frame *frame);
    void (*chain_goes_on)(Local *local, Frame *frame);
    /* The call of a `finally` is about to carry its task's failure. */
    void (*finally_carries_failure)(Local *local, Call *call);
} Observer;

enum { MOST_OBSERVERS = 5 };

/* Called in this order, up to the first NULL. The list changes only while there is no task. */
extern HIDDEN _Atomic(const Observer *) observers[MOST_OBSERVERS + 1];

void observers_add(const Observer *observer);
void observers_clear(void);

ALWAYS_INLINE const Observer *observer_at(int index) {
    return atomic_load_explicit(&observers[index], memory_order_relaxed);
}

#define OBSERVE(event, arguments)                                                                            \
    for (int observing = 0; UNLIKELY(observer_at(observing)); observing++)                                   \
    observer_at(observing)->event ? observer_at(observing)->event arguments : (void)0

#endif
