/* Where the threads' events wait for the file.
 *
 * Threads fill one of two buffers while the other is written. At first the trace's own thread writes, past
 * the page cache, which costs least. Once it is behind, for want of a core or a fast disk, or since events
 * come very fast, the threads that add events write them too, into the page cache: a little at a time, so
 * that none is held up for long.
 *
 * `writing` is taken before `filling`, and both after any other lock. A thread takes room in a buffer under
 * `filling` and copies into it afterwards, so the writer waits for the buffer's copiers. */
#ifndef GEARS_TRACE_SPOOL_H
#define GEARS_TRACE_SPOOL_H

#include "context/failure.h"

#include <stdint.h>

/* `rank` is negative for a program that has no others. `on_due` asks for a call to spool_write. */
Failure *spool_open(const char *path, int rank, const char *first_event, void (*on_due)(void));

/* Each event starts with a comma. A spool that is closed takes anything. */
void spool_add(const char *events, size_t bytes);
void spool_write(void);

/* The nanoseconds for which threads have waited for room, or in a slow write. */
uint64_t spool_time_lost(void);

void spool_close(void);
void spool_forget_after_fork(void);

#endif
