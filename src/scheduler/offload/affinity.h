/* The worker that started a launch has that work's data in its caches, and moving it to another core can take
 * a fifth of a short round trip. So other idle workers hold back for a moment when a result comes home.
 *
 * Both atomics are relaxed hints: a stale one only lets a different worker take the call. */
#ifndef GEARS_AFFINITY_H
#define GEARS_AFFINITY_H

#include "scheduler/state/thread.h"

/* `worker` may be NULL. */
void affinity_note_launch(const Worker *worker);

/* Before a call whose data has come home is made ready. */
void affinity_grant(void);

/* Whether this idle worker should not look for work just now. */
bool affinity_defers(const Worker *worker);

#endif
