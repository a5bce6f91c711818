/* The record of each thread that uses the runtime. Data gears point at their maker's, so a record is never
 * freed: it passes to a later thread, with the bias of those root scopes. One lock guards the lists. */
#include "scheduler/pool/threads.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "context/frame/refusal.h"
#include "debug/check.h"
#include "device/device.h"
#include "scheduler/entry/fork.h"
#include "scheduler/exec/run.h"
#include "trace/trace.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Thread_local Thread *this_thread;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static int key_error;

static struct {
    pthread_mutex_t lock;
    Thread *all, *unused;
    Thread *started; /* ours, until they are joined */
    Task *adopter;   /* gets a count when no ended thread has tasks left */
    bool are_detached, has_unwatched;
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

void threads_lock(void) { pthread_mutex_lock(&threads.lock); }
void threads_unlock(void) { pthread_mutex_unlock(&threads.lock); }

void semaphore_wait(sem_t *semaphore) {
    while (sem_wait(semaphore) && errno == EINTR) {
    }
}

/* ---- Stacks ---- */

typedef struct StackBounds {
    uintptr_t lowest;
    size_t bytes, workers_bytes;
} StackBounds;

/* Its sizes are 0 if they cannot be had. */
static const StackBounds *stack_bounds(void) {
    static _Thread_local StackBounds bounds;
    pthread_attr_t attributes;
    if (bounds.bytes || pthread_getattr_np(pthread_self(), &attributes)) return &bounds;
    void *lowest = NULL;
    pthread_attr_getstack(&attributes, &lowest, &bounds.bytes);
    bounds.lowest = (uintptr_t)lowest;
    pthread_attr_destroy(&attributes);
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bounds.workers_bytes);
    pthread_attr_destroy(&attributes);
    return &bounds;
}

/* On a stack of the program's own making, such as a coroutine's, nothing is known to be left. */
static size_t stack_left(const StackBounds *bounds) {
    const size_t left = (uintptr_t)__builtin_frame_address(0) - bounds->lowest;
    return left < bounds->bytes ? left : 0;
}

bool thread_has_half_its_stack(void) {
    const StackBounds *bounds = stack_bounds();
    return stack_left(bounds) > bounds->bytes / 2;
}

bool thread_has_workers_stack(void) {
    const StackBounds *bounds = stack_bounds();
    return stack_left(bounds) > bounds->workers_bytes / 8 * 7;
}

/* ---- Records ---- */

/* These three are under the lock. */
static void give_record(Thread *thread) {
    pool_flush(&thread->local.pools);
    thread->unwatched_id = 0;
    thread->next = threads.unused;
    threads.unused = thread;
}

/* Such a thread was refused any task, so it has left little behind. */
static void take_back_unwatched(void) {
    for (Thread *thread = threads.all; thread; thread = thread->next_record) {
        if (!thread->unwatched_id || !tgkill(getpid(), thread->unwatched_id, 0)) continue;
        failure_release(thread->own_run->frame.failure);
        runtime.caller_count -= thread->is_caller;
        thread->is_caller = false;
        give_record(thread);
    }
}

static Thread *take_record(void) {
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
    thread->worker = NULL;
    thread->main = NULL;
    thread->is_internal = thread->is_for_blocking = thread->is_watched = thread->has_lost_worker = false;
    thread->error[0] = '\0';
    return thread;
}

/* ---- The program's threads ---- */

/* Nobody is left to be told of a failure among them. */
static void end_orphans(Local *local, Task *task) {
    Failure *failure = failure_take(&task->failure);
    if (failure) failure_print(failure);
    runtime.has_orphans_failure |= failure != NULL;
    failure_release(failure);
    threads_lock();
    Task *adopter = --runtime.orphan_count ? NULL : threads.adopter;
    if (adopter) threads.adopter = NULL;
    threads_unlock();
    task_count_down(local, adopter, 1);
}

void threads_adopt_orphans(Thread *thread) {
    if (!runtime.orphan_count) return;
    if (!thread->is_internal && !thread->has_tasks)
        failure_release(runtime_enter(thread, &thread->has_tasks));
    threads_lock();
    if (runtime.orphan_count && !threads.adopter)
        threads.adopter = frame_count_child(&thread->local, thread->local.frame);
    threads_unlock();
}

static void retire(void *argument) {
    if (refusal_is_unsafe_child) return;
    Thread *thread = argument;
    Frame *frame = &thread->own_run->frame;
    trace_thread_end();
    if (check_is_on()) check_thread_end();
    if (frame->children) {
        runtime.orphan_count++;
        frame->children->on_finish = end_orphans;
        task_close(&thread->local, frame->children, frame->started);
    }
    failure_release(frame->failure);
    runtime_leave(thread, &thread->has_tasks);
    runtime_leave(thread, &thread->is_declared);
    this_thread = NULL;
    threads_lock();
    runtime.caller_count -= thread->is_caller;
    thread->is_caller = false;
    give_record(thread);
    threads_unlock();
}

static void make_key(void) {
    key_error = pthread_key_create(&key, retire);
    fork_watch();
}

static int watch(Thread *thread) {
    const int error = key_error ? key_error : pthread_setspecific(key, thread);
    thread->is_watched = !error;
    if (error || thread->unwatched_id) {
        threads_lock();
        thread->unwatched_id = error ? gettid() : 0;
        threads.has_unwatched = true;
        threads_unlock();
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
    threads_lock();
    Thread *thread = take_record();
    threads_unlock();
    thread->id = gettid();
    pthread_sigmask(SIG_BLOCK, NULL, &thread->usual_signal_mask);
    watch(thread);
    return this_thread = thread;
}

void thread_count_caller(Thread *thread) {
    threads_lock();
    runtime.caller_count++;
    thread->is_caller = true;
    threads_unlock();
}

/* ---- Our own ---- */

static void *begin(void *argument) {
    Thread *thread = this_thread = argument;
    thread->id = gettid();
    device_shed_signal_mask();
    pthread_sigmask(SIG_BLOCK, NULL, &thread->usual_signal_mask);
    thread->main(thread);
    trace_thread_end();
    this_thread = NULL;
    return NULL;
}

int thread_start(void (*main)(Thread *thread), Thread **started) {
    if (reserve_is_low() && !reserve_fill()) return ENOMEM;
    threads_lock();
    Thread *thread = take_record();
    thread->is_internal = true;
    thread->main = main;
    const int error = pthread_create(&thread->handle, NULL, begin, thread);
    if (error) {
        give_record(thread);
    } else if (threads.are_detached) {
        pthread_detach(thread->handle);
    } else {
        thread->next_started = threads.started;
        threads.started = thread;
    }
    threads_unlock();
    if (!error) *started = thread;
    return error;
}

void thread_report_shortage(int error) {
    static atomic_bool has_reported;
    if (!atomic_exchange(&has_reported, true))
        fprintf(stderr, "gears: cannot start a thread (%s); carrying on with those there are\n",
                strerror(error));
}

void threads_join(void) {
    threads_lock();
    for (Thread *thread; (thread = threads.started);) {
        threads.started = thread->next_started;
        threads_unlock();
        pthread_join(thread->handle, NULL);
        threads_lock();
        give_record(thread);
    }
    threads_unlock();
}

/* A signal's handler may be ending the process on a thread that has the lock. */
void threads_detach(void) {
    for (int tries = 0; pthread_mutex_trylock(&threads.lock); tries++) {
        if (tries == 100) return;
        clock_nap(1000);
    }
    for (; threads.started; threads.started = threads.started->next_started)
        pthread_detach(threads.started->handle);
    threads.are_detached = true;
    threads_unlock();
}

void threads_forget(bool reuses_records) {
    threads.started = NULL;
    if (!reuses_records) return;
    threads.unused = NULL;
    for (Thread *thread = threads.all; thread; thread = thread->next_record)
        if (thread != this_thread) give_record(thread);
}
