/* A worker's main loop: take or steal a call and run it; when idle, poll and then sleep. */
#ifndef GEARS_WORKER_H
#define GEARS_WORKER_H

#include "scheduler/pool/thread_pool.h"

/* Runs a worker, or waits as a spare thread, until the runtime stops. */
void worker_serve(Thread *thread);

/* A call that ends the wait, and gives its worker to the waiting thread. */
Call *worker_resumption(Local *local, ParkedThread *parked, gears_place place);
ParkedThread *worker_parked_thread_of(const Call *call);

/* For a parked thread that has been given a worker before its wait is over; see thread_pool.h. Without
 * `has_stack`, a call that may wait is failed. Returns true once parked again, or false if the wait has ended
 * meanwhile. */
bool worker_run_while_parked(Thread *thread, ParkedThread *parked, bool has_stack);

/* Frees a resumption. Returns whether the worker, which may be NULL, went to the waiting thread. */
bool worker_resume(Thread *thread, Call *call, Worker *worker);

/* Between two polls for work. */
void worker_pause(void);

void workers_stop(void);

#endif
