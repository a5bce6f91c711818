/* The runtime as a whole: its settings, its workers, and the threads that use it. */
#ifndef GEARS_RUNTIME_H
#define GEARS_RUNTIME_H

#include "context/submit/request.h"
#include "scheduler/state/deque.h"
#include "scheduler/state/inline_timer.h"
#include "scheduler/state/ready_queue.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/types.h>

enum { MOST_WORKERS = 4096, ERROR_BYTES = 1024 };

typedef struct Thread Thread;

/* A role that one thread plays at a time. A thread that blocks in a gear hands it to another. */
typedef struct Worker {
    Deque deque;
    ReadyQueue mailbox;                   /* calls pinned to it */
    APART _Atomic(uint64_t) closed_until; /* ticks; thieves leave the deque alone till then, see throttle.h */
    APART int index;
    /* A recursion runs in place while the deque has this many calls; see par_goto.c. */
    int64_t min_depth;
    int64_t spill_from; /* the deque's bottom as the spill began */
    bool spills_upward; /* it began in a lent task, so the calls grow larger */
    uint64_t no_spill_until;
    _Atomic(const Task *) running; /* of the call that it last began */
    _Atomic(pid_t) thread_id;      /* of the thread that plays it; 0 between two */
    int last_victim;
    unsigned picks, fair_turn;
    uint64_t last_fair_ticks;
    uint64_t extra_poll_ticks; /* ticks that it polls for, beyond the usual, before it sleeps */
    uint64_t last_loop;        /* the ticket of the loop whose own share it last tried */
    atomic_size_t steals;
    /* The sleep protocol's. */
    bool is_searching, has_started;
    APART atomic_bool is_asleep;
    /* The crew's. */
    Thread *sleeping_thread;
    struct Worker *next_unassigned;
} Worker;

typedef struct Run Run;

struct Thread {
    Local local;
    Worker *worker;
    uintptr_t stack_floor; /* no gear is nested in another below this address */
    uint64_t inline_count;
    InlineTimer timer;
    unsigned untimed_runs;
    /* Finished children not yet counted down, while their siblings follow on this worker. */
    Task *finished_in;
    int64_t finished;
    size_t index[3];
    uint64_t nested_nanoseconds; /* for GEARS_STATS */
    bool is_internal;            /* started by the runtime, or the thread of `__code main` */
    bool is_for_blocking;
    bool is_waiting;      /* in gears_wait */
    bool has_lost_worker; /* it has gone on from a wait without one, and counts as activity itself */
    pid_t id;
    bool has_tasks, is_declared; /* either makes a thread of the program's a possible supplier */
    bool is_caller;              /* it has called the API outside any gear */
    bool is_watched;             /* the runtime will hear of its end */
    pid_t unwatched_id;          /* the kernel's, if that was tried in vain */
    sem_t wake;
    _Atomic(Worker *) given; /* see thread_pool.h */
    Thread *next, *next_record, *next_started;
    void (*main)(Thread *thread); /* these two if the runtime started it */
    pthread_t handle;
    Run *own_run;               /* its frame outside any gear */
    sigset_t usual_signal_mask; /* as it first used the runtime */
    char error[ERROR_BYTES];
};

/* Reasons for a par goto to take a closer look. Any of them turns its short path off. */
enum {
    SLOW_META = 1,
    SLOW_ALWAYS_QUEUE = 2,
    SLOW_PRIORITIES = 4,
    SLOW_ONE_WORKER = 8,
    SLOW_STATS = 16,
    SLOW_TRACE = 32,
    SLOW_SERIAL = 64
};

/* Read on every par goto, and almost never written. */
typedef struct Runtime {
    APART atomic_int worker_count;
    atomic_uint slow_paths;
    atomic_bool is_running, is_stopping, is_main_running, has_started_task, has_pinned_calls;
    bool is_standalone; /* a `__code main` program, in which an error may exit */
    bool is_oversubscribed, fills_every_cpu;
    _Atomic(const gears_gear *) meta;
    bool is_forked, has_lost_main_thread; /* in a child */
    const Task *main_task;                /* what the chain of `__code main` counts in */
    ReadyQueue inbox;
    /* The program's threads that are suppliers, that are callers, and that have ended with tasks unfinished.
     */
    APART atomic_int supplier_count, caller_count, orphan_count;
    atomic_bool has_orphans_failure;
    _Atomic(Failure *) unclaimed_failure; /* for the next gears_wait outside a gear */
    Worker *workers[MOST_WORKERS];
} Runtime;

extern HIDDEN Runtime runtime;
extern HIDDEN _Thread_local Thread *this_thread FIXED_TLS;

/* `worker` may be NULL. */
static inline void thread_set_worker(Thread *thread, Worker *worker) {
    if (thread->worker) thread->worker->thread_id = 0;
    thread->worker = worker;
    if (worker) worker->thread_id = thread->id;
}

ALWAYS_INLINE int worker_count(void) {
    return atomic_load_explicit(&runtime.worker_count, memory_order_relaxed);
}

ALWAYS_INLINE bool runtime_has_priorities(void) {
    return atomic_load_explicit(&runtime.slow_paths, memory_order_relaxed) & SLOW_PRIORITIES;
}

ALWAYS_INLINE bool runtime_keeps_stats(void) {
    return atomic_load_explicit(&runtime.slow_paths, memory_order_relaxed) & SLOW_STATS;
}

__attribute__((returns_nonnull)) Thread *thread_register(void);
ALWAYS_INLINE Thread *thread_current(void) { return LIKELY(this_thread) ? this_thread : thread_register(); }
void thread_count_caller(Thread *thread);
void semaphore_wait(sem_t *semaphore);

/* Reads the environment, if the runtime is not running. */
Failure *runtime_configure(void);
Failure *runtime_set_workers(int count);

/* Starts the runtime if need be, and counts a thread of the program's as a possible supplier. */
Failure *runtime_enter(Thread *thread, bool *reason);
void runtime_leave(Thread *thread, bool *reason);

/* A failure if the program is past its `__code main` or in gears_exit, as in an atexit handler. */
Failure *runtime_refusal(void);

/* For `__code main`: starts the runtime with the caller as worker 0, unless it is running already. */
Failure *runtime_start_as_worker(Thread *thread);
Failure *runtime_shutdown(Thread *thread);

/* For an exit handler: ends the threads, unless any task or supplier is left. `thread` may be NULL. */
void runtime_stop_if_idle(const Thread *thread);

/* While it is held, no further thread of the program's can start to supply. */
bool runtime_lock_unless_stopping(void);
void runtime_unlock(void);

/* How an error in a call to the runtime surfaces. In a `__code main` program it is printed and ends the
 * program. Otherwise it fails the running gear, and becomes gears_error. Outside a gear, one that the caller
 * has no way to notice is also printed, and kept for gears_wait. Takes over the failure; gives its status. */
typedef enum Notice { NOTICE_BY_RESULT, NOTICE_UNSEEN } Notice;
int runtime_report(Thread *thread, Failure *failure, Notice notice);
int thread_note_error(Thread *thread, const Failure *failure);

_Noreturn void runtime_exit(int status);

/* Prints the failure, and ends with status 1. */
_Noreturn void runtime_exit_with(Failure *failure);

/* With status 0, outside any task or in the chain of `__code main`, it first waits for the caller's tasks. */
_Noreturn void runtime_exit_as_c_does(int status);

/* Whether this thread is in runtime_exit, running the program's exit handlers. */
bool runtime_is_exiting_here(void);

#endif
