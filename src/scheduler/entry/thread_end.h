/* What becomes of the tasks that a thread has not waited for. If it ends they run on, as orphans. If it calls
 * exit(0) they finish first. */
#ifndef GEARS_THREAD_END_H
#define GEARS_THREAD_END_H

#include "scheduler/state/thread.h"

/* A thread-specific destructor, for the thread's record. */
void thread_end(void *record);

/* Makes the caller's next wait cover the orphans. */
void thread_adopt_orphans(Thread *thread);

/* Does nothing where the status or the caller rules that out. If a task fails, it ends the process. */
void exit_wait(int status);

#endif
