/* gears_task values, and waiting `after` them. A name is a slot and its generation, so a finished task's
 * name costs nothing and stays valid. A failed task keeps its slot, to cancel whoever names it later. */
#ifndef GEARS_TASK_NAMES_H
#define GEARS_TASK_NAMES_H

#include "context/deps/call.h"

/* Gives a Task that stands for the caller's count on `parent`. */
Task *task_named(Local *local, Task *parent, gears_task *name);

bool task_name_is_valid(gears_task name);

/* Gives whether the call, which has clauses, now waits; if so it is met once when the task finishes. */
bool task_wait_after(Local *local, Call *call, gears_task name);

/* Visits the calls that wait `after` this Task, if it is a named one. Nothing else may be running. */
void task_each_after(const Task *task, void (*visit)(Call *call, void *argument), void *argument);

/* For a shutdown: the tasks whose failures have been handled stay failed, and share one message. */
void task_names_drop_messages(void);

#endif
