/* Reports of what the waiting tasks wait for, for a stall or SIGUSR1. Nothing else may be running. It calls
 * no allocator, so it also works in a forked snapshot of the process. */
#ifndef GEARS_WAIT_REPORT_H
#define GEARS_WAIT_REPORT_H

#include "base/text.h"
#include "context/frame/frame.h"

enum { WAIT_REPORT_BYTES = 16384 };

/* A thread that is blocked in gears_wait, until the children of `frame` are finished. */
typedef struct Blocked {
    const struct Blocked *next;
    const Frame *frame;
} Blocked;

/* Adds a line for each way in which tasks wait, and then a cycle among them if there is one. Each line
 * begins with its line break. Gives how many tasks wait. */
size_t wait_report(Text *message, const Blocked *blocked);

/* The same for the calls that are on the active list or running. */
size_t wait_report_active(Text *message);

/* What the waiting call lacks, such as "parameter 'x'". */
void wait_report_reason(Text *message, const Call *call);

#endif
