#include "scheduler/pool/thread_pool.h"

#include "base/containers/list.h"
#include "scheduler/pool/threads.h"
#include "scheduler/state/hooks.h"

#include <pthread.h>
#include <string.h>

typedef struct ThreadPool {
    pthread_mutex_t lock;
    int count, parked_count; /* a thread counts from when it is about to be started */
    int extra_count;         /* those that thread_pool_reserve has allowed */
    Thread *spares;
    ParkedThread *parked;
    Worker *first_unassigned, *last_unassigned;
} ThreadPool;

static ThreadPool threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void hand(Thread *thread, Worker *worker) {
    thread->given = worker;
    sem_post(&thread->wake);
}

static void add_spare(Thread *thread) {
    thread->next = threads.spares;
    threads.spares = thread;
}

static Thread *take_spare(void) {
    Thread *thread = threads.spares;
    if (thread) threads.spares = thread->next;
    return thread;
}

static Thread *take_sleeping_thread(Worker *worker) {
    Thread *thread = worker->sleeping_thread;
    worker->sleeping_thread = NULL;
    return thread;
}

static Thread *unpark(ParkedThread *parked) {
    ASSUME(parked->link);
    LIST_LEAVE(parked);
    threads.parked_count--;
    return parked->thread;
}

static Thread *take_any(void) {
    Thread *thread = take_spare();
    for (int index = 0; !thread && index < worker_count(); index++)
        thread = take_sleeping_thread(runtime.workers[index]);
    return !thread && threads.parked && threads.parked_count == threads.count ? unpark(threads.parked)
                                                                              : thread;
}

static void assign_and_unlock(void) {
    for (Thread *thread; threads.first_unassigned && (thread = take_any());) {
        Worker *worker = threads.first_unassigned;
        threads.first_unassigned = worker->next_unassigned;
        hand(thread, worker);
    }
    pthread_mutex_unlock(&threads.lock);
}

static void run_thread(Thread *thread) {
    thread_pool_await(thread);
    scheduler_hooks.serve(thread);
}

/* The lock is held throughout, since concurrent callers need the result. */
Failure *thread_pool_ensure(void) {
    pthread_mutex_lock(&threads.lock);
    Thread *thread = NULL;
    const int error = threads.count ? 0 : thread_start(run_thread, &thread);
    if (thread) {
        threads.count = 1;
        add_spare(thread);
    }
    pthread_mutex_unlock(&threads.lock);
    return error ? failure_new(GEARS_NO_MEMORY, NULL, "cannot start a thread: %s", strerror(error)) : NULL;
}

void thread_pool_count_external(int change) {
    pthread_mutex_lock(&threads.lock);
    threads.count += change;
    assign_and_unlock();
}

/* An embedding program's own thread counts against the bound too. */
bool thread_pool_reserve(Worker *worker) {
    pthread_mutex_lock(&threads.lock);
    if (!worker->sleeping_thread) worker->sleeping_thread = take_spare();
    const bool may_start =
        !worker->sleeping_thread && threads.extra_count < worker_count() - 2 + runtime.is_standalone;
    threads.extra_count += may_start;
    const bool has_thread = worker->sleeping_thread || may_start || threads.first_unassigned;
    pthread_mutex_unlock(&threads.lock);
    return has_thread;
}

void thread_pool_assign(Worker *worker) {
    pthread_mutex_lock(&threads.lock);
    Thread *thread = worker->sleeping_thread ? take_sleeping_thread(worker) : take_spare();
    threads.count += !thread;
    pthread_mutex_unlock(&threads.lock);
    const int error = thread ? 0 : thread_start(run_thread, &thread);
    if (!error) {
        hand(thread, worker);
        return;
    }
    thread_report_shortage(error);
    pthread_mutex_lock(&threads.lock);
    threads.count--;
    worker->next_unassigned = NULL;
    *(threads.first_unassigned ? &threads.last_unassigned->next_unassigned : &threads.first_unassigned) =
        worker;
    threads.last_unassigned = worker;
    assign_and_unlock();
}

void thread_pool_sleep(Thread *thread, Worker *worker) {
    pthread_mutex_lock(&threads.lock);
    if (thread && runtime.is_stopping) {
        hand(thread, NULL);
    } else if (thread) {
        if (worker->sleeping_thread) add_spare(worker->sleeping_thread);
        worker->sleeping_thread = thread;
    }
    assign_and_unlock();
}

void thread_pool_add_spare(Thread *thread) {
    pthread_mutex_lock(&threads.lock);
    if (runtime.is_stopping)
        hand(thread, NULL);
    else
        add_spare(thread);
    assign_and_unlock();
}

bool thread_pool_park(ParkedThread *parked) {
    pthread_mutex_lock(&threads.lock);
    const bool parks = !parked->is_over;
    if (parks) {
        LIST_PUSH(&threads.parked, parked);
        threads.parked_count++;
    }
    pthread_mutex_unlock(&threads.lock);
    return parks;
}

void thread_pool_accept(Thread *thread) { thread_set_worker(thread, thread->given); }

void thread_pool_await(Thread *thread) {
    semaphore_wait(&thread->wake);
    thread_pool_accept(thread);
}

bool thread_pool_resume(ParkedThread *parked, Worker *worker) {
    pthread_mutex_lock(&threads.lock);
    Thread *thread = parked->link ? unpark(parked) : NULL;
    parked->is_over = true;
    pthread_mutex_unlock(&threads.lock);
    if (thread) hand(thread, worker);
    return thread;
}

void thread_pool_stop(void) {
    pthread_mutex_lock(&threads.lock);
    for (Thread *thread; (thread = take_spare());) hand(thread, NULL);
    for (int index = 0; index < worker_count(); index++)
        if (runtime.workers[index]->sleeping_thread) hand(take_sleeping_thread(runtime.workers[index]), NULL);
    pthread_mutex_unlock(&threads.lock);
}

void thread_pool_forget(bool has_worker) {
    threads = (ThreadPool){.lock = PTHREAD_MUTEX_INITIALIZER, .count = has_worker};
    for (int index = 0; runtime.is_running && index < worker_count(); index++)
        runtime.workers[index]->sleeping_thread = NULL;
}
