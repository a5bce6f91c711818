/* Converts gears_options to the clauses of a par goto. */
#ifndef GEARS_OPTIONS_H
#define GEARS_OPTIONS_H

#include "gears.h"

#include "scheduler/state/thread.h"

/* Starts a named task. `options` may be NULL. The rest of `clauses` is kept. */
Failure *options_start(Thread *thread, gears_request request, gears_clauses clauses,
                       const gears_options *options, gears_task *name);

#endif
