/* Distributed termination detection, by counting messages in two waves.
 *
 * A rank is *passive* when it waits (for its main, in gears_wait, or for the other ranks to finish), it has
 * no activity (scheduler/sleep.h), and its transport is idle. Only a message, or a collective that every rank
 * has entered, can wake a passive rank. Each rank counts the messages that it has sent and delivered, and the
 * collectives that it has entered and finished. The counts only grow.
 *
 * A *wave* sums the counts over all ranks, without blocking. A rank joins one only while it is passive, and
 * only after the last has ended. Suppose that two waves in a row give equal sums. No rank ends the first
 * before all have joined it, so there is a moment T between every rank's two readings. Since counts only
 * grow, equal sums mean that no rank's counts changed between its readings: so it was not woken, and was
 * passive at T, with those counts. If as many messages were delivered as sent, none was in flight at T;
 * likewise for collectives. So nothing can happen after T. Every rank sees the same sums, and so decides the
 * same:
 *
 * - If flow control holds something back, its limits are relaxed, and the job goes on.
 * - If every rank has finished, the job is done.
 * - Otherwise it has deadlocked.
 *
 * A rank that is exiting sends and delivers nothing new, so it counts as passive once its transport is
 * idle. */
#ifndef GEARS_REMOTE_TERMINATION_H
#define GEARS_REMOTE_TERMINATION_H

#include <stdbool.h>

/* Unless it says otherwise, each is called under the transport lock. */
void termination_open(void);

/* For a thread that is not counted as an activity. It acts on a wave that has ended, and joins the next if it
 * may. Calls may become ready, so the caller adds an activity before it unlocks. */
void termination_poll(void);

/* From any thread, once this rank has finished. `on_done` is called under the lock when the job is done. */
void termination_finish(void (*on_done)(void));

/* From any thread. */
bool termination_is_done(void);

#endif
