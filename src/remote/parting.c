#include "remote/parting.h"

#include "context/refusal.h"
#include "remote/calls.h"
#include "remote/items.h"
#include "remote/job.h"
#include "remote/progress.h"
#include "remote/puts.h"
#include "remote/storage.h"
#include "remote/waves.h"
#include "scheduler/wait.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* So long may the other ranks, or the host thread, take to answer an exit. */
enum { EXIT_SECONDS = 3 };

static _Atomic(const Thread *) thread_in_exit;

static void close_job(void) {
    progress_stop();
    post_enter();
    if (!atomic_exchange(&job.is_open, false)) {
        post_leave();
        return;
    }
    if (!job.is_exiting) {
        puts_close();
        items_close();
        calls_close();
    }
    post_close();
    link_close();
    post_leave();
    storage_release_spares();
}

static void do_nothing(void) {}

Failure *parting_leave(void) {
    if (!job.is_open || refusal_is_stranded) return NULL;
    if (!job_may_use_link())
        return failure_new(
            GEARS_MISUSE, NULL,
            "gears_shutdown: below MPI_THREAD_MULTIPLE, only the thread that joined the ranks may call it");
    Thread *thread = thread_current();
    runtime_leave(thread, &thread->is_declared);
    waves_finish(do_nothing);
    progress_attend_to_end(0);
    /* Another thread is ending the process, and the program must not go on as if the job were done. */
    while (job.is_exiting) pause();
    close_job();
    return NULL;
}

void parting_take_exit(Inbound *inbound) { progress_exit_soon((int)inbound_read_number(inbound), EXIT_TOLD); }

static _Noreturn void exit_at_once(int status) {
    fcloseall();
    _exit(status);
}

/* The other ranks are told, so that each writes out what it has and MPI is finalised. */
static void exit_with_others(int status) {
    const bool is_own = progress_exit_cause() == EXIT_OWN;
    /* A host program may have ranks that would not hear of it. */
    if (status && job.is_guest) link_abort(status);
    post_enter();
    for (int rank = 0; is_own && !waves_are_over() && rank < job.rank_count; rank++)
        if (rank != job.rank) post_send_note(rank, PARCEL_EXIT, (size_t)status, "");
    job.is_exiting = true;
    post_leave();
    if (!progress_attend_to_end(EXIT_SECONDS)) {
        post_enter();
        link_abort(status);
    }
}

static void close_for_exit(int status) {
    if (!waves_are_over()) exit_with_others(status);
    close_job();
}

static void exit_on_host(void) {
    close_for_exit(EXIT_SUCCESS);
    link_finalize();
}

/* A launcher ends a job in which a process has gone without MPI_Finalize, and calls that an error. */
static void exit_without_link(int status) {
    if (status || !progress_borrow_host(exit_on_host, EXIT_SECONDS)) exit_at_once(status);
}

static void exit_open_job(int status) {
    fflush(stdout);
    if (status && job.rank_count > 1 && progress_exit_cause() == EXIT_OWN && !waves_are_over())
        fprintf(stderr, "gears: rank %d ends the job with status %d\n", job.rank, status);
    if (job_may_use_link())
        close_for_exit(status);
    else
        exit_without_link(status);
}

void parting_exit(int status) {
    static _Atomic(const Thread *) exiting;
    const Thread *first = NULL;
    /* A gear from another rank can get here before the joining thread has finished. */
    if (refusal_is_stranded || !(job.is_open || job.has_joined)) return;
    if (!atomic_compare_exchange_strong(&exiting, &first, thread_current()))
        while (first != thread_current()) pause();
    if (job.is_open)
        exit_open_job(status);
    else if (status)
        return;
    if (!first) link_finalize();
    /* That thread waits for this one, and a C library may let only one into exit. */
    if (thread_in_exit && thread_in_exit != thread_current()) exit_at_once(status);
}

static void shut_down(void) {
    if (!job.is_open) return;
    Failure *failure = wait_for_tasks(thread_current());
    if (!failure) failure = parting_leave();
    if (failure) job_abort("%s", failure->message);
}

static bool is_in_gear(void) { return thread_current()->local.frame->context.gear; }

/* Waiting there for the job to end would wait for the caller. */
void parting_before_finalize(void) {
    if (job.main_task || is_in_gear())
        job_abort("MPI_Finalize: a gear is still running; a program with `__code main` needs no such call");
    shut_down();
}

/* A C program that just returns from main has finished its part, and waits for the other ranks. */
void parting_on_process_exit(int status, void *unused) {
    (void)unused;
    if (refusal_is_stranded) return;
    thread_in_exit = thread_current();
    if (!status && !job.main_task && !is_in_gear() && job_may_use_link()) shut_down();
    if (job.is_open || !job.is_guest) parting_exit(status);
}
