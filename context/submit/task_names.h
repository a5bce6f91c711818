/* gears_task values, and the `after` clause. A name is a slot and its generation, so a finished task's name
 * needs no memory and stays valid. A failed task keeps its slot, to cancel any task that names it later. */
#ifndef GEARS_TASK_NAMES_H
#define GEARS_TASK_NAMES_H

#include "context/deps/call.h"

/* The new Task takes over the caller's count on `parent`. */
Task *task_named(Local *local, Task *parent, gears_task *name);

bool task_name_is_valid(gears_task name);

/* Returns whether the call, which has clauses, now waits; if so it is met once when the task finishes. */
bool task_wait_after(Local *local, Call *call, gears_task name);

/* Visits the calls that wait `after` this Task, if it is a named one. Nothing else may be running. */
void task_each_after(const Task *task, void (*visit)(Call *call, void *argument), void *argument);

/* At shutdown: frees the messages of handled failures. Their tasks stay failed, with one shared message. */
void task_names_drop_messages(void);

#endif
