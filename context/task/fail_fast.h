/* What src/remote/forewarning.h must be told about Tasks. */
#ifndef GEARS_FAIL_FAST_H
#define GEARS_FAIL_FAST_H

#include "context/task/failure.h"
#include "context/task/local.h"

typedef struct Task Task;

/* The bits of a Task's `fail_fast_flags`. */
enum { TASK_IS_UNLINKED = 1, TASK_HAS_EARLY_FAILURE = 2 };

typedef struct FailFastHooks {
    /* Before a failure is added to a Task, by one who has a count on it and holds no lock. */
    void (*warn)(Task *task, Failure *failure);
    /* Around any change to where an open Task's failure will go. */
    void (*unlink)(Task *task);
    void (*link)(Task *task);
    /* For a frame with an open Task: before it counts a child, and between the gears of a direct goto. */
    void (*start_child)(Local *local, Frame *frame);
    void (*end_body)(Local *local, Frame *frame);
    /* A Task below `parent` that keeps its failure to itself until it finishes. */
    Task *(*hold_back)(Local *local, Task *parent);
} FailFastHooks;

/* NULL unless `__code main` runs on several ranks. It is set before any task starts. */
extern HIDDEN const FailFastHooks *fail_fast;

#endif
