/* Finding that nothing in the job will ever happen again, and what to do then.
 *
 * A rank is *still* when it waits (for its main, in gears_wait, or for the other ranks to finish), it has no
 * activity (scheduler/sleep.h), and its post is clear. Only a parcel, or a collective that every rank has
 * entered, can stir a still rank. Each rank counts the parcels it has sent and delivered and the collectives
 * it has entered and finished; the counts only grow.
 *
 * A *wave* sums the counts over all ranks, without blocking. A rank joins one only while it is still, and
 * only after the last has ended. Suppose that two waves in a row give equal sums. No rank ends the first
 * before all have joined it, so there is a moment T between everybody's two readings. Since counts only grow,
 * equal sums mean that no rank's counts changed between its readings: so it was not stirred, and was still at
 * T, with those counts. If as many parcels were delivered as sent, none was in flight at T; likewise for
 * collectives. So nothing can follow T. Every rank sees the same sums, and so comes to the same verdict:
 *
 *  - If flow control holds something back, it gives way, and the job goes on.
 *  - If every rank has finished, the job is done.
 *  - Otherwise it has stalled.
 *
 * A rank that is exiting sends and delivers nothing new, so it counts as still once its post is clear. */
#ifndef GEARS_REMOTE_TERMINATION_H
#define GEARS_REMOTE_TERMINATION_H

#include <stdbool.h>

/* Unless it says otherwise, each is called at the desk. */
void termination_open(void);

/* For a thread that is not counted as an activity. It acts on a wave that has ended, and joins the next if it
 * may. Calls may become ready, so the caller adds an activity before it leaves the desk. */
void termination_poll(void);

/* Calls `on_done` at the desk, when the job is done. From any thread, once this rank has finished. */
void termination_finish(void (*on_done)(void));

/* From any thread. */
bool termination_is_done(void);

#endif
