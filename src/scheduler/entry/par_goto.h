/* Starting a task. */
#ifndef GEARS_PAR_GOTO_H
#define GEARS_PAR_GOTO_H

#include "scheduler/state/thread.h"

/* As gears_par_goto, but returns the error instead of reporting it. */
Failure *par_goto(Thread *thread, const gears_request *request, gears_task *name);

/* For a run whose `may_start` is not set: sets it, or gives the reason why not. */
Failure *par_goto_check_starter(Thread *thread, Run *parent, const gears_request *request);

#endif
