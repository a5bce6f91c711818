/* A task that is given a plain pointer has a *lease* on that memory, until it has finished with its
 * descendants and handlers. Leases order nothing among tasks: only their starter waits for them.
 *
 * Each lease is a reader's claim in a scope whose offsets are addresses, so equal ones share an event, and
 * those that have ended are swept. A *watched* local has scopes of its own. The heap has one, on the Task
 * that counts the starter's children, which goes from gear to gear of a chain and ends with them. Only the
 * starter touches any of these. */
#ifndef GEARS_LEASES_H
#define GEARS_LEASES_H

#include "context/frame/frame.h"

struct Watched {
    Watched *outer;
    const Frame *frame;
    gears_site site; /* of its declaration */
    Interval addresses;
    size_t element_bytes;
    unsigned flags;  /* GEARS_LEASE_SHARED and GEARS_LEASE_INDIRECT */
    bool is_counted; /* in gears_leased_locals */
    Phase all;
    Scope readers, writers; /* if `is_counted`: those that the starter's uses wait for */
};

void leases_watch(Local *local, Interval addresses, size_t element_bytes, unsigned flags,
                  const gears_site *site);

/* Stops watching the thread's innermost local. Returns a watch on the end of its leases, or NULL. */
Event *leases_unwatch(Local *local);

/* The running frame's watched local that has this address in it, or NULL. */
Watched *leases_find_local(const Local *local, uintptr_t address);

/* Records the leases of a task that `starter` starts. `chain` is the open Task of its whole chain. The task
 * was to be counted in `finish`, and is now to be counted in the result. */
Task *leases_record(Local *local, const gears_request *request, Task *chain, Task *finish);

/* These return a watch on the event after which no lease conflicts with a use of these bytes, or NULL. */
Event *leases_on_local(Local *local, Watched *watched, Interval bytes, bool is_write);
Event *leases_on_heap(Local *local, const Task *chain, Interval bytes);

ALWAYS_INLINE bool leases_may_be_on_heap(const Task *chain) { return chain && chain->has_leases; }

/* Returns a watch on an event that fires with `event`, or at a stall, if that comes first. */
Event *leases_until_stall(Local *local, Event *event);

/* For a stall: fires one of those. Returns false if there is none. */
bool leases_give_up(Local *local);

#endif
