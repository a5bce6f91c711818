#include "scheduler/pool/threads.h"

#include "base/clock.h"
#include "base/reserve.h"
#include "device/device.h"
#include "trace/trace.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Under the lock of the threads' records. */
static struct {
    Thread *started; /* until they are joined */
    bool are_detached;
} threads;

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
    thread_records_lock();
    Thread *thread = thread_record_take();
    thread->is_internal = true;
    thread->main = main;
    const int error = pthread_create(&thread->handle, NULL, begin, thread);
    if (error) {
        thread_record_give(thread);
    } else if (threads.are_detached) {
        pthread_detach(thread->handle);
    } else {
        thread->next_started = threads.started;
        threads.started = thread;
    }
    thread_records_unlock();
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
    thread_records_lock();
    for (Thread *thread; (thread = threads.started);) {
        threads.started = thread->next_started;
        thread_records_unlock();
        pthread_join(thread->handle, NULL);
        thread_records_lock();
        thread_record_give(thread);
    }
    thread_records_unlock();
}

/* A signal's handler may be ending the process on a thread that has the lock. */
void threads_detach(void) {
    for (int tries = 0; !thread_records_try_lock(); tries++) {
        if (tries == 100) return;
        clock_nap(1000);
    }
    for (; threads.started; threads.started = threads.started->next_started)
        pthread_detach(threads.started->handle);
    threads.are_detached = true;
    thread_records_unlock();
}

void threads_forget(void) { threads.started = NULL; }
