/* The calls of generated code that keep memory alive for tasks: see leases.h and links.h. */
#ifndef GEARS_LIFETIMES_H
#define GEARS_LIFETIMES_H

#include "scheduler/state/thread.h"

/* For a gear that has failed, and is to be left by a way that the generator did not foresee: waits until no
 * task can be using its locals. */
void lifetimes_settle_locals(Thread *thread);

/* As unwind_if_possible, after that wait. */
void lifetimes_unwind(Thread *thread);

/* Fails the running gear and leaves it so, or outside a gear ends the process. Takes over the failure. */
void lifetimes_fail(Thread *thread, Failure *failure);

/* Waits for the claims on this plain memory, and forgets them. Poison fails the gear. */
void lifetimes_end_claims(Thread *thread, const void *memory, size_t bytes, const gears_site *site);

#endif
