/* The double buffer between the threads' events and the file.
 *
 * Threads fill one buffer while the other is written. At first the flusher thread writes, bypassing the page
 * cache, which costs least. Once it falls behind, for want of a core or a fast disk, or because events come
 * very fast, the threads that add events write them too, through the page cache. They write a little at a
 * time, so that none is delayed for long.
 *
 * The lock `writing` is taken before `filling`, and both after any other. A thread reserves room in a buffer
 * under `filling` and copies into it afterwards, so the writer waits for copies in progress. */
#ifndef GEARS_TRACE_SPOOL_H
#define GEARS_TRACE_SPOOL_H

#include "context/task/failure.h"

#include <stdint.h>

/* `rank` is negative for a program that has no others. `on_due` asks for a call to spool_write. */
Failure *spool_open(const char *path, int rank, const char *first_event, void (*on_due)(void));

/* Each event starts with a comma. A closed spool discards them. */
void spool_add(const char *events, size_t bytes);
void spool_write(void);

/* The nanoseconds for which threads have waited for room, or in a slow write. */
uint64_t spool_time_lost(void);

void spool_close(void);
void spool_forget_after_fork(void);

#endif
