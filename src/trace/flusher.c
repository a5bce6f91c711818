#include "trace/flusher.h"

#include "trace/file.h"
#include "trace/recorder.h"
#include "trace/spool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    FLUSH_NANOSECONDS = 100000000,
    FINISH_MILLISECONDS = 2000,
    PIPE_MILLISECONDS = 1800,
    SIGNAL_COUNT = 3
};

static const int signals[SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    pthread_t thread;
    sem_t wake;
    bool is_running;
    atomic_bool must_stop;
    atomic_int signal;
    void (*flush)(void), (*finish)(void);
} flusher;

/* The handler is reset as it starts, so the same signal again ends the process at once. The interrupted
 * thread waits here, so that the program sees no interrupted system call, unless it holds a lock that the
 * flusher needs. In that case only the flusher ends the process, and a full pipe must not block it. */
static void on_signal(int number) {
    const int errno_of_program = errno;
    file_limit_waiting(PIPE_MILLISECONDS);
    flusher.signal = number;
    sem_post(&flusher.wake);
    if (!recorder_may_hold_lock()) {
        poll(NULL, 0, FINISH_MILLISECONDS);
        raise(number);
    }
    errno = errno_of_program;
}

static void replace_handlers(void (*old)(int), void (*fresh)(int)) {
    for (const int *number = signals; number < signals + SIGNAL_COUNT; number++) {
        struct sigaction action;
        if (sigaction(*number, NULL, &action) || action.sa_flags & SA_SIGINFO || action.sa_handler != old)
            continue;
        action = (struct sigaction){.sa_handler = fresh,
                                    .sa_flags = (int)(SA_RESETHAND | SA_NODEFER | SA_RESTART)};
        sigaction(*number, &action, NULL);
    }
}

void flusher_wake(void) { sem_post(&flusher.wake); }

static bool must_end(void) { return flusher.signal || flusher.must_stop; }

static void rest(void) {
    const struct timespec until = clock_deadline(CLOCK_REALTIME, FLUSH_NANOSECONDS);
    while (!must_end() && !sem_timedwait(&flusher.wake, &until)) spool_write();
}

static void *flusher_main(void *unused) {
    for (rest(); !must_end(); rest()) flusher.flush();
    if (flusher.signal) {
        flusher.finish();
        kill(getpid(), flusher.signal);
    }
    return unused;
}

Failure *flusher_start(void (*flush)(void), void (*finish)(void)) {
    if (!flusher.flush) sem_init(&flusher.wake, 0, 0);
    flusher.flush = flush;
    flusher.finish = finish;
    flusher.must_stop = false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&flusher.thread, NULL, flusher_main, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return failure_new(GEARS_NO_MEMORY, NULL, "GEARS_TRACE: cannot start a thread: %s", strerror(error));
    flusher.is_running = true;
    replace_handlers(SIG_DFL, on_signal);
    return NULL;
}

void flusher_stop(void) {
    if (!flusher.is_running) return;
    flusher.is_running = false;
    replace_handlers(on_signal, SIG_DFL);
    flusher.must_stop = true;
    sem_post(&flusher.wake);
    pthread_join(flusher.thread, NULL);
}

void flusher_forget_after_fork(void) {
    if (flusher.is_running) replace_handlers(on_signal, SIG_DFL);
    flusher.is_running = false;
}
