/* Detects and reports a stall: a deadlock in which tasks wait, and nothing can wake them. */
#ifndef GEARS_STALL_H
#define GEARS_STALL_H

#include "debug/stall/wait_report.h"
#include "scheduler/state/thread.h"

/* The lines of a report on this process, as wait_report gives them. Nothing else may be running. */
size_t stall_describe(Text *message);

Failure *stall_failure(size_t waiting, const char *lines);

/* Cancels the calls that wait for keys or for pending data gears, and returns whether there were any. */
bool stall_cancel(Local *local, Failure *failure);

/* Called by the thread that ended the last activity. A stalled `__code main` program prints a report and
 * exits. An embedding program gets the report too, and its waiting tasks are cancelled, so gears_wait
 * returns. */
void stall_check(Thread *thread);

#endif
