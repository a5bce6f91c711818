/* A gear that another rank has started here. It runs as a task of its own, on copies of its data gears; when
 * that is finished, what it could write goes back. */
#ifndef GEARS_VISITS_H
#define GEARS_VISITS_H

#include "context/task.h"
#include "remote/post.h"

/* These two are called at the desk. */
void visits_open_call(Inbound *inbound);
void visits_deliver_call(Inbound *inbound);

/* If the Task is a visit's, tells its caller that it is bound to fail. Any thread may call. */
void visits_forewarn(const Task *task, const Failure *failure);

#endif
