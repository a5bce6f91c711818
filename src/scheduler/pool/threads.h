/* Starting and ending the runtime's own threads. Thread-safe. */
#ifndef GEARS_THREADS_H
#define GEARS_THREADS_H

#include "scheduler/state/thread.h"

/* Starts a thread that threads_join will wait for, and sets its record. Returns 0 or an errno value. */
int thread_start(void (*main)(Thread *thread), Thread **started);

/* Warns, once in a process, that a thread could not be started. */
void thread_report_shortage(int error);

void threads_join(void);

/* For the end of the process, which need not wait for them. */
void threads_detach(void);

/* In the child of a fork, which has none of them. */
void threads_forget(void);

#endif
