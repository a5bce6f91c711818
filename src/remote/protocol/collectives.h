/* Broadcast and reduce over all ranks.
 *
 * Each waits for its data gear as a transfer (transfer.h). A rank enters them one at a time, in the order of
 * its calls. The ranks first compare their arguments, so that a mismatch is an error on each rather than a
 * hang, and then move the data. No rank gets past that comparison before all have entered it, so the ranks'
 * counts of entered collectives differ by at most 1. */
#ifndef GEARS_REMOTE_COLLECTIVES_H
#define GEARS_REMOTE_COLLECTIVES_H

#include "base/text.h"
#include "context/frame/frame.h"

/* From any thread. `operation` is GEARS_OUT for a broadcast, and a negative root means every rank. */
Failure *collectives_start(gears_mode operation, const Resolved *resolved, int root, gears_site site);

/* ---- Under the transport lock ---- */

void collectives_open(void);

uint64_t collectives_entered_count(void);
uint64_t collectives_finished_count(void);

/* Adds a line to a stall report for each that waits for other ranks, and gives how many. */
size_t collectives_describe(Text *message);

/* For a stall, or the end of the job. Fails the collective that only some ranks have entered. `entered` is
 * the greatest count of any rank. Every rank calls it. */
void collectives_abandon(uint64_t entered, Failure *failure);

#endif
