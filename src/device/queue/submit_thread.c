/* Invariants:
 * - Submissions from `done` up to `added` belong to the submit thread. Each count has one writer, whose store
 *   publishes the submission, or its event and any failure.
 * - The submit thread sets `is_asleep` and then reads `added`; the device thread raises `added` and then
 *   reads `is_asleep`. All four are sequentially consistent, so one sees the other. */
#include "device/queue/submit_thread.h"

#include "base/clock.h"
#include "base/cpu_count.h"
#include "base/hints.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { SPIN_NANOSECONDS = 200000 };

struct SubmitThread {
    APART atomic_size_t added;
    atomic_bool is_asleep, is_stopping;
    APART atomic_size_t done;
    _Atomic(const Command *) failed;
    Problem problem;
    sem_t wake;
    pthread_t thread;
    Submission submissions[MOST_SUBMISSIONS];
};

static void run_submission(SubmitThread *submitter, const Submission *submission) {
    const Command *command = submission->command;
    cl_event event = NULL;
    const bool is_queued = command->enqueue(command->plan, 0, submission->queue, &event, &submitter->problem);
    if (is_queued) *submission->event = event;
    if (!is_queued || !OPENCL_TRY(&submitter->problem, Flush, submission->queue)) submitter->failed = command;
}

/* The command is in another core's cache. With the plan of a gear of a few parameters, it fits in LINES. */
static void prefetch(const Command *command) {
    enum { LINES = 12 };
    for (uintptr_t line = 0; line < LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)command + line * CACHE_LINE));
}

static bool has_work(const SubmitThread *submitter, size_t done) {
    return submitter->added != done || submitter->is_stopping;
}

static void wait_for_work(SubmitThread *submitter, size_t done) {
    for (const uint64_t since = clock_nanoseconds(); !has_work(submitter, done);) {
        if (clock_nanoseconds() - since < SPIN_NANOSECONDS) {
            sched_yield();
            continue;
        }
        submitter->is_asleep = true;
        if (!has_work(submitter, done)) sem_wait(&submitter->wake);
        submitter->is_asleep = false;
    }
}

static void run_submissions(SubmitThread *submitter, size_t first, size_t end) {
    for (size_t next = first + 1; next <= end; next++) {
        const Submission *submission = &submitter->submissions[(next - 1) % MOST_SUBMISSIONS];
        if (next < end) prefetch(submitter->submissions[next % MOST_SUBMISSIONS].command);
        if (!submitter->failed) run_submission(submitter, submission);
        /* Release: pairs with the load in submit_thread_pending. */
        atomic_store_explicit(&submitter->done, next, memory_order_release);
    }
}

static void *run(void *argument) {
    SubmitThread *submitter = argument;
    prctl(PR_SET_NAME, "gears-submit");
    for (size_t done = 0; !submitter->is_stopping; wait_for_work(submitter, done)) {
        const size_t added = submitter->added;
        run_submissions(submitter, done, added);
        done = added;
    }
    return NULL;
}

/* The thread inherits the device thread's signal mask. */
SubmitThread *submit_thread_start(void) {
    SubmitThread *submitter =
        cpu_count() > 1 ? aligned_alloc(_Alignof(SubmitThread), sizeof *submitter) : NULL;
    if (!submitter) return NULL;
    memset(submitter, 0, sizeof *submitter);
    sem_init(&submitter->wake, 0, 0);
    if (pthread_create(&submitter->thread, NULL, run, submitter) == 0) return submitter;
    free(submitter);
    return NULL;
}

void submit_thread_add(SubmitThread *submitter, Submission submission) {
    submitter->submissions[submitter->added % MOST_SUBMISSIONS] = submission;
    submitter->added++;
    if (submitter->is_asleep && atomic_exchange(&submitter->is_asleep, false)) sem_post(&submitter->wake);
}

size_t submit_thread_pending(const SubmitThread *submitter) {
    return submitter ? submitter->added - submitter->done : 0;
}

const Command *submit_thread_failure(SubmitThread *submitter, Problem *problem) {
    const Command *failed = submitter ? submitter->failed : NULL;
    if (failed) *problem = submitter->problem;
    return failed;
}

void submit_thread_stop(SubmitThread *submitter) {
    if (!submitter) return;
    submitter->is_stopping = true;
    sem_post(&submitter->wake);
    pthread_join(submitter->thread, NULL);
    sem_destroy(&submitter->wake);
    free(submitter);
}
