/* Who last used each part of a data gear, from which the arrows for data come.
 *
 * The runtime starts a gear only after all that it conflicts with, so the order in which gears come here is
 * the order rule's, however they were nested, lent or queued. Each history has its own lock, and goes with
 * its data gear. A gear enters before it hands anything on, or else as it ends. */
#ifndef GEARS_TRACE_HISTORY_H
#define GEARS_TRACE_HISTORY_H

#include "trace/users.h"

/* The lines are most likely in another core's cache, so a gear asks for all of its own at once. */
void history_prefetch(const Data *data);
void history_prefetch_section(const Use *use); /* dearer, as it searches */

/* Both include in `found` what the use depends on. */
void history_peek(const Use *use, Sources *found);
void history_enter(const Use *use, Source user, Sources *found);

/* For a shared use that has entered. */
void history_add(const Use *use, Source user);

/* For a user of whom more is known now. */
void history_replace(const Use *use, Source old, Source fresh);

void history_put(Data *data, uint64_t key, Source put);
void history_take(Data *data, uint64_t key, bool leaves_it, Sources *found);

/* As its data gear is freed. The thread holds the last few back, until it calls the second. */
void history_drop(struct History *history);
void history_free_dropped(void);

#endif
