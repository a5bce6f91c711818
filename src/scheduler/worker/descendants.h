/* Takes from the active list only the tasks that descend from one gear.
 *
 * A gear that is suspended, in gears_wait or at a par goto, may hold a lock, or have yet to supply something.
 * Any other task that ran nested in it could need that, and so deadlock. Its own descendants are safe: it
 * would have run them there in a serial run. */
#ifndef GEARS_DESCENDANTS_H
#define GEARS_DESCENDANTS_H

#include "scheduler/state/thread.h"

typedef enum SearchOrder { NEWEST_FIRST, OLDEST_FIRST } SearchOrder;

/* Looks where a descendant is likely: in the worker's deque, at the front of the queues, and at the top of
 * the other deques. */
Call *descendants_take(Worker *worker, Ancestor *ancestor, SearchOrder order);

/* Also looks further into the queues, and beneath other calls, which it moves to the inbox. With no ancestor
 * it looks for a resumption (see blocked_threads.h), the one kind of call that no Task counts. */
Call *descendants_dig(Worker *worker, Ancestor *ancestor);

/* Reverses the descendants at the bottom of the worker's deque, so that NEWEST_FIRST takes them in program
 * order. */
void descendants_reverse(Worker *worker, Ancestor *ancestor);

/* Queues the calls that have become ready, but returns one to run next if it is a descendant. */
Call *descendants_dispatch(Thread *thread, Ancestor *ancestor);

/* For a suspended gear that has found none: helps with a descendant's loop, and returns whether it did. */
bool descendants_idle(Thread *thread, Ancestor *ancestor, uint64_t idle_ticks);

#endif
