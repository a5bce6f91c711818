#include "scheduler/state/thread.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "scheduler/state/hooks.h"
#include "scheduler/state/run_state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Thread_local Thread *this_thread;
_Thread_local gears_spawn_stack gears_spawns FIXED_TLS;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static int key_error;

static struct {
    pthread_mutex_t lock;
    Thread *all, *unused;
    bool has_unwatched;
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool thread_records_try_lock(void) { return !pthread_mutex_trylock(&threads.lock); }
void thread_records_lock(void) { pthread_mutex_lock(&threads.lock); }
void thread_records_unlock(void) { pthread_mutex_unlock(&threads.lock); }

void semaphore_wait(sem_t *semaphore) {
    while (sem_wait(semaphore) && errno == EINTR) {
    }
}

int thread_note_error(Thread *thread, const Failure *failure) {
    snprintf(thread->error, sizeof thread->error, "%s", failure->message);
    return (int)failure->status;
}

void thread_record_give(Thread *thread) {
    pool_flush(&thread->local.pools);
    thread->unwatched_id = 0;
    thread->next = threads.unused;
    threads.unused = thread;
}

/* Reclaims the records of unwatched threads that have ended. They were refused tasks, so little is left. */
static void take_back_unwatched(void) {
    for (Thread *thread = threads.all; thread; thread = thread->next_record) {
        if (!thread->unwatched_id || !tgkill(getpid(), thread->unwatched_id, 0)) continue;
        failure_release(thread->own_run->frame.failure);
        runtime.caller_count -= thread->is_caller;
        thread->is_caller = false;
        thread_record_give(thread);
    }
}

Thread *thread_record_take(void) {
    if (UNLIKELY(threads.has_unwatched) && !threads.unused && !runtime.is_forked) take_back_unwatched();
    Thread *thread = threads.unused;
    if (thread) {
        threads.unused = thread->next;
    } else {
        thread = memory_new(round_up(sizeof *thread, APART_BYTES));
        thread->own_run = memory_new(sizeof(Run));
        thread->next_record = threads.all;
        threads.all = thread;
    }
    sem_init(&thread->wake, 0, 0);
    *thread->own_run = (Run){0};
    thread->local.frame = &thread->own_run->frame;
    thread->local.touches = (Touches){0};
    thread->worker = NULL;
    thread->main = NULL;
    thread->is_internal = thread->is_for_blocking = thread->is_watched = thread->has_lost_worker = false;
    thread->error[0] = '\0';
    return thread;
}

void thread_records_forget(void) {
    threads.unused = NULL;
    for (Thread *thread = threads.all; thread; thread = thread->next_record)
        if (thread != this_thread) thread_record_give(thread);
}

static void make_key(void) {
    key_error = pthread_key_create(&key, scheduler_hooks.end_thread);
    scheduler_hooks.watch_forks();
}

static int watch(Thread *thread) {
    const int error = key_error ? key_error : pthread_setspecific(key, thread);
    thread->is_watched = !error;
    if (error || thread->unwatched_id) {
        thread_records_lock();
        thread->unwatched_id = error ? gettid() : 0;
        threads.has_unwatched = true;
        thread_records_unlock();
    }
    return error;
}

Failure *thread_watch(Thread *thread) {
    const int error = thread->is_watched ? 0 : watch(thread);
    return error ? failure_new(GEARS_NO_MEMORY, NULL, "cannot keep track of this thread: %s", strerror(error))
                 : NULL;
}

Thread *thread_register(void) {
    pthread_once(&key_once, make_key);
    thread_records_lock();
    Thread *thread = thread_record_take();
    thread_records_unlock();
    thread->id = gettid();
    pthread_sigmask(SIG_BLOCK, NULL, &thread->usual_signal_mask);
    watch(thread);
    return this_thread = thread;
}

void thread_count_caller(Thread *thread) {
    thread_records_lock();
    runtime.caller_count++;
    thread->is_caller = true;
    thread_records_unlock();
}
