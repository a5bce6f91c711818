/* The thread that writes out the buffered events ten times a second, so that a killed program loses little.
 * If SIGINT, SIGTERM or SIGHUP would end the process, it finishes the trace first. */
#ifndef GEARS_TRACE_FLUSHER_H
#define GEARS_TRACE_FLUSHER_H

#include "context/task/failure.h"

/* One thread at a time calls these. */
Failure *flusher_start(void (*flush)(void), void (*finish)(void));
void flusher_stop(void);
void flusher_forget_after_fork(void);

/* Any thread may ask it to write the spool. */
void flusher_wake(void);

#endif
