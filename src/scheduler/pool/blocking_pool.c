#include "scheduler/pool/blocking_pool.h"

#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/pool/threads.h"
#include "scheduler/state/hooks.h"

#include <pthread.h>
#include <string.h>

enum { MOST_BLOCKING_THREADS = 256 };

typedef struct BlockingPool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    size_t idle; /* threads that will look at the queue before they next wait */
    int count;
    ReadyQueue queue;
} BlockingPool;

static BlockingPool pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};

static Call *next_call(void) {
    pthread_mutex_lock(&pool.lock);
    while (ready_queue_is_empty(&pool.queue) && !runtime.is_stopping)
        pthread_cond_wait(&pool.has_work, &pool.lock);
    Call *call = runtime.is_stopping ? NULL : ready_queue_take(&pool.queue, 1);
    pool.idle--;
    pool.count -= !call;
    pthread_mutex_unlock(&pool.lock);
    return call;
}

static void serve(Thread *thread) {
    thread->is_for_blocking = true;
    for (Call *call; (call = next_call());) {
        scheduler_hooks.dispatch(thread, call, RUN_OUTERMOST);
        pthread_mutex_lock(&pool.lock);
        pool.idle++;
        pthread_mutex_unlock(&pool.lock);
        active_drain(thread);
        sleep_end_activity(thread);
    }
}

/* A worker ends it without running its body; or runs it, if it is not a GEARS_BLOCKING call. */
static void refuse(Call *call, int error) {
    if (call_place(call) == GEARS_BLOCKING) {
        CallExtra *extra = call_known_extra(call);
        Failure *failure = failure_in_gear(GEARS_NO_MEMORY, call->site, call->gear->name,
                                           "cannot start a thread for GEARS_BLOCKING: %s", strerror(error));
        failure_add(&extra->failure, failure);
        extra->place = GEARS_CPU;
    }
    active_share(call);
    sleep_take_back_activity();
}

/* If no thread can be started the calls wait for the others, or fail if there are none. */
static void add_thread_and_unlock(void) {
    const bool needs_thread = pool.queue.count > pool.idle && pool.count < MOST_BLOCKING_THREADS;
    pool.count += needs_thread;
    pool.idle += needs_thread;
    pthread_mutex_unlock(&pool.lock);
    const int error = needs_thread ? thread_start(serve, &(Thread *){NULL}) : 0;
    if (!error) return;
    pthread_mutex_lock(&pool.lock);
    pool.idle--;
    const bool has_others = --pool.count;
    while (!has_others && !ready_queue_is_empty(&pool.queue)) refuse(ready_queue_take(&pool.queue, 1), error);
    pthread_mutex_unlock(&pool.lock);
    if (has_others) thread_report_shortage(error);
}

void blocking_pool_submit(Call *call) {
    sleep_add_activity();
    pthread_mutex_lock(&pool.lock);
    ready_queue_push(&pool.queue, call);
    pthread_cond_signal(&pool.has_work);
    add_thread_and_unlock();
}

void blocking_pool_count_waiter(int change) {
    pthread_mutex_lock(&pool.lock);
    pool.count -= change;
    add_thread_and_unlock();
}

void blocking_pool_forget(void) {
    pool = (BlockingPool){.lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};
}

void blocking_pool_stop(void) {
    pthread_mutex_lock(&pool.lock);
    pthread_cond_broadcast(&pool.has_work);
    pthread_mutex_unlock(&pool.lock);
}
