/* The record of each thread that uses the runtime. Data gears point at their maker's, so a record is never
 * freed: it passes to a later thread. */
#ifndef GEARS_THREAD_H
#define GEARS_THREAD_H

#include "scheduler/state/inline_timer.h"
#include "scheduler/state/runtime.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

typedef struct Run Run;

struct Thread {
    Local local;
    Worker *worker;
    uintptr_t stack_floor; /* no gear is nested in another below this address */
    uint64_t inline_count;
    InlineTimer timer;
    SpawnMemory spawns;
    unsigned untimed_runs;
    /* A batched count of finished children, subtracted once the worker moves on from their siblings. */
    Task *finished_in;
    int64_t finished;
    size_t index[3];
    uint64_t nested_nanoseconds; /* for GEARS_STATS */
    bool is_internal;            /* started by the runtime, or the thread of `__code main` */
    bool is_for_blocking;
    bool is_waiting;      /* in gears_wait */
    bool has_lost_worker; /* it has resumed from a wait without one, and counts as activity itself */
    void (*borrow_worker)(Thread *thread); /* set while a loop that it leads may borrow one, and has not */
    pid_t id;
    bool has_tasks, is_declared; /* either makes a program's thread a supplier; see sleep.h */
    bool is_caller;              /* it has called the API outside any gear */
    bool is_watched;             /* a destructor will run when it ends */
    pid_t unwatched_id;          /* its kernel id, if that destructor could not be set */
    sem_t wake;
    _Atomic(Worker *) given; /* see thread_pool.h */
    Thread *next, *next_record, *next_started;
    void (*main)(Thread *thread); /* these two if the runtime started it */
    pthread_t handle;
    Run *own_run;               /* its frame outside any gear */
    sigset_t usual_signal_mask; /* as it first used the runtime */
    char error[ERROR_BYTES];
};

extern HIDDEN _Thread_local Thread *this_thread FIXED_TLS;

__attribute__((returns_nonnull)) Thread *thread_register(void);
ALWAYS_INLINE Thread *thread_current(void) { return LIKELY(this_thread) ? this_thread : thread_register(); }
void thread_count_caller(Thread *thread);
void semaphore_wait(sem_t *semaphore);

/* `worker` may be NULL. */
static inline void thread_set_worker(Thread *thread, Worker *worker) {
    if (thread->worker) spawn_requests_make(&thread->worker->spawn_requests);
    if (thread->worker) thread->worker->thread_id = 0;
    thread->worker = worker;
    if (!worker) return;
    worker->running = NULL; /* it was another thread's */
    worker->thread_id = thread->id;
}

/* Makes sure that the runtime's destructor will run when this thread ends. */
Failure *thread_watch(Thread *thread);

/* Sets gears_error, and returns the failure's status. */
int thread_note_error(Thread *thread, const Failure *failure);

/* The lock guards the lists of records. Hold it to take or give a record. */
void thread_records_lock(void);
bool thread_records_try_lock(void);
void thread_records_unlock(void);
Thread *thread_record_take(void);
void thread_record_give(Thread *thread);

/* In the child of a fork: frees the records of all the other threads. */
void thread_records_forget(void);

#endif
