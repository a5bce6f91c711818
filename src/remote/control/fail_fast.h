/* Ends the job as soon as a failure is certain to go unhandled.
 *
 * Normally a failure reaches a Task's parent only when all its siblings have finished, which may take for
 * ever. So a copy of it walks up the tree at once, through every Task that is *linked*: one whose failure is
 * certain to go to a known Task. The walk marks each Task that it visits. It stops at a handler, which has no
 * parent, and at the open Task of a body that may yet call gears_wait. Whoever later links a marked Task
 * continues the walk. A walk that reaches main ends the job, and one that reaches a remote call continues on
 * the caller's rank.
 *
 * A walk holds a count below every Task that it visits, so closed Tasks do not change under it. An open one
 * is changed only by its owner, and only while unlinked. Both sides change `fail_fast_flags` in one atomic
 * step. So either the walk sees that the Task is unlinked and stops, or the owner sees the mark and waits for
 * the walks' lock. */
#ifndef GEARS_REMOTE_FAIL_FAST_H
#define GEARS_REMOTE_FAIL_FAST_H

#include "context/task/task.h"

/* Call before any task starts, with the Task of `__code main`. No other Task may have its `on_finish`. */
void fail_fast_start(const Task *main);

#endif
