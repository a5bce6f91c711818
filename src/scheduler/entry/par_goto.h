/* Starting a task. */
#ifndef GEARS_PAR_GOTO_H
#define GEARS_PAR_GOTO_H

#include "scheduler/state/thread.h"

/* As gears_par_goto, but returns the error instead of reporting it. */
Failure *par_goto(Thread *thread, const gears_request *request, gears_task *name);

#endif
