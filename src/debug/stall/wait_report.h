/* Reports of what the waiting tasks wait for, for a stall or SIGUSR1. Nothing else may be running. It calls
 * no allocator, so it also works in a forked snapshot of the process. */
#ifndef GEARS_WAIT_REPORT_H
#define GEARS_WAIT_REPORT_H

#include "base/text.h"
#include "context/frame/frame.h"

enum { WAIT_REPORT_BYTES = 16384 };

/* An access that waits for some of the caller's tasks. */
typedef struct Touch {
    const gears_site *site;
    bool is_write;
    const Range *range; /* NULL unless it is of a data gear */
} Touch;

/* A thread that is blocked in `frame`. */
typedef struct Blocked {
    const struct Blocked *next;
    const Frame *frame;
    const Touch *touch; /* NULL in gears_wait */
} Blocked;

/* Adds a line for each way in which tasks wait, and then a cycle among them if there is one. Each line
 * begins with its line break. Gives how many tasks wait. */
size_t wait_report(Text *message, const Blocked *blocked);

/* The same for the calls that are on the active list or running. */
size_t wait_report_active(Text *message);

/* Where the thread waits, and how, such as "waits in gears_wait". */
const gears_site *wait_report_site(const Blocked *blocked);
const char *wait_report_state(const Blocked *blocked);

/* What the waiting call lacks, such as "parameter 'x'". */
void wait_report_reason(Text *message, const Call *call);

#endif
