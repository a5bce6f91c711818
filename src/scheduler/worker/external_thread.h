/* A thread of the program's plays a worker while it is in gears_wait. Otherwise it would need a core of its
 * own to wake on, and with a worker polling on each, the end of every wait would be late. */
#ifndef GEARS_EXTERNAL_THREAD_H
#define GEARS_EXTERNAL_THREAD_H

#include "scheduler/state/thread.h"

/* Waits a moment for the frame's children. Gives true as soon as the thread has a worker to run them with. */
bool external_thread_join(Thread *thread, const Frame *frame);
void external_thread_leave(Thread *thread);

/* For an idle worker: gives it to a thread that is asking for one, and says whether it did. */
bool external_thread_grant(Thread *thread);

#endif
