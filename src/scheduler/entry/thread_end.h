/* Cleans up when a program's thread ends. Tasks that it has not waited for run on, as orphans. */
#ifndef GEARS_THREAD_END_H
#define GEARS_THREAD_END_H

#include "scheduler/state/thread.h"

/* A thread-specific destructor, for the thread's record. */
void thread_end(void *record);

/* Makes the caller's next wait cover the orphans. */
void thread_adopt_orphans(Thread *thread);

#endif
