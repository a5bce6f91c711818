/* The end of the process: by exit, by gears_exit, or by an error in a `__code main` program. */
#ifndef GEARS_EXIT_H
#define GEARS_EXIT_H

#include "scheduler/state/thread.h"

/* Makes exit wait for the tasks that are started from now on, print GEARS_STATS and finish the trace. */
void exit_watch(void);

_Noreturn void runtime_exit(int status);

/* Prints the failure, and ends with status 1. */
_Noreturn void runtime_exit_with(Failure *failure);

/* With status 0, outside any task or in the chain of `__code main`, it first waits for the caller's tasks. */
_Noreturn void runtime_exit_as_c_does(int status);

/* Whether this thread is in runtime_exit, running the program's exit handlers. */
bool runtime_is_exiting_here(void);

#endif
