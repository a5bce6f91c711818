/* Finds a deadlock: tasks that wait for each other in a cycle. */
#ifndef GEARS_WAIT_CYCLE_H
#define GEARS_WAIT_CYCLE_H

#include "debug/stall/wait_report.h"

/* Adds the lines of one cycle, if there is one and there is memory to look for it. */
void wait_cycle_report(Text *message, const Blocked *blocked);

#endif
