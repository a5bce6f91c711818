/* Ending the job as soon as a failure is certain to go unhandled.
 *
 * A failure comes up to a Task's parent only once all its siblings have finished, which may take for ever. So
 * a copy goes ahead of it, through every Task that is *linked*: whose outcome is bound to go to a known Task.
 * It stops at a handler, which has no parent, and at the open Task of a body that may yet call gears_wait.
 * Whoever links a Task that is *forewarned* takes the copy on from there. A copy that gets to main ends the
 * job; one that gets to a gear from another rank goes on at that rank.
 *
 * A walk holds a count below all that it visits, so closed Tasks keep still. An open one is changed by its
 * owner, and only while unlinked. Both sides change `ties` in one step, so either the walk sees that it is
 * unlinked and stops, or the owner sees that it is forewarned and waits for the lock of the walks. */
#ifndef GEARS_REMOTE_FAIL_FAST_H
#define GEARS_REMOTE_FAIL_FAST_H

#include "context/task.h"

/* With the Task of `__code main`, whose `on_finish` is its alone, before any task starts. */
void fail_fast_start(const Task *main);

#endif
