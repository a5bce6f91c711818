#include "remote/control/shutdown.h"

#include "context/frame/refusal.h"
#include "remote/control/progress.h"
#include "remote/control/termination.h"
#include "remote/protocol/put_receiver.h"
#include "remote/protocol/put_sender.h"
#include "remote/protocol/rpc_client.h"
#include "remote/wire/job.h"
#include "remote/wire/receive_buffers.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/entry/wait.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* How long the other ranks, or the host thread, may take to answer an exit. */
enum { EXIT_SECONDS = 3 };

static _Atomic(const Thread *) thread_in_exit;

static void close_job(void) {
    progress_stop();
    transport_lock();
    if (!atomic_exchange(&job.is_open, false)) {
        transport_unlock();
        return;
    }
    if (!job.is_exiting) {
        put_sender_close();
        put_receiver_close();
        rpc_client_close();
    }
    transport_close();
    link_close();
    transport_unlock();
    receive_allocator_free_spare();
}

static void do_nothing(void) {}

Failure *shutdown_leave(void) {
    if (!job.is_open || refusal_is_unsafe_child) return NULL;
    if (!job_may_use_link())
        return failure_new(
            GEARS_MISUSE, NULL,
            "gears_shutdown: below MPI_THREAD_MULTIPLE, only the thread that joined the ranks may call it");
    Thread *thread = thread_current();
    runtime_leave(thread, &thread->is_declared);
    termination_finish(do_nothing);
    progress_poll_until_done(0);
    /* Another thread is ending the process, and the program must not go on as if the job were done. */
    while (job.is_exiting) pause();
    close_job();
    return NULL;
}

void shutdown_take_exit(Inbound *inbound) {
    progress_exit_soon((int)inbound_read_number(inbound), EXIT_TOLD);
}

static _Noreturn void exit_at_once(int status) {
    fcloseall();
    _exit(status);
}

/* The other ranks are told, so that each flushes its output and MPI is finalised. */
static void exit_with_others(int status) {
    const bool is_own = progress_exit_cause() == EXIT_OWN;
    /* A program that initialised MPI may have ranks outside the job, which would not be told. */
    if (status && job.is_embedded) link_abort(status);
    transport_lock();
    for (int rank = 0; is_own && !termination_is_done() && rank < job.rank_count; rank++)
        if (rank != job.rank) transport_send_control(rank, MESSAGE_EXIT, (size_t)status, "");
    job.is_exiting = true;
    transport_unlock();
    if (!progress_poll_until_done(EXIT_SECONDS)) {
        transport_lock();
        link_abort(status);
    }
}

static void close_for_exit(int status) {
    if (!termination_is_done()) exit_with_others(status);
    close_job();
}

static void exit_on_host(void) {
    close_for_exit(EXIT_SUCCESS);
    link_finalize();
}

/* The host thread must finalise MPI, or the launcher would end the job and report an error. */
static void exit_without_link(int status) {
    if (status || !progress_run_on_host(exit_on_host, EXIT_SECONDS)) exit_at_once(status);
}

static void exit_open_job(int status) {
    fflush(stdout);
    if (status && job.rank_count > 1 && progress_exit_cause() == EXIT_OWN && !termination_is_done())
        fprintf(stderr, "gears: rank %d ends the job with status %d\n", job.rank, status);
    if (job_may_use_link())
        close_for_exit(status);
    else
        exit_without_link(status);
}

void shutdown_exit(int status) {
    static _Atomic(const Thread *) exiting;
    const Thread *first = NULL;
    /* A gear from another rank can get here before the joining thread has finished. */
    if (refusal_is_unsafe_child || !(job.is_open || job.has_joined)) return;
    if (!atomic_compare_exchange_strong(&exiting, &first, thread_current()))
        while (first != thread_current()) pause();
    if (job.is_open)
        exit_open_job(status);
    else if (status)
        return;
    if (!first) link_finalize();
    /* Another thread is in exit and waits for this one, and a C library may let only one thread in. */
    if (thread_in_exit && thread_in_exit != thread_current()) exit_at_once(status);
}

static void shut_down(void) {
    if (!job.is_open) return;
    Failure *failure = wait_for_tasks(thread_current());
    if (!failure) failure = shutdown_leave();
    if (failure) job_abort("%s", failure->message);
}

static bool is_in_gear(void) { return thread_current()->local.frame->context.gear; }

/* Within a gear, waiting for the job to end would wait for the caller itself. */
void shutdown_before_finalize(void) {
    if (job.main_task || is_in_gear())
        job_abort("MPI_Finalize: a gear is still running; a program with `__code main` needs no such call");
    shut_down();
}

/* A C program that just returns from main has finished its part, and waits for the other ranks. */
void shutdown_on_process_exit(int status, void *unused) {
    (void)unused;
    if (refusal_is_unsafe_child) return;
    thread_in_exit = thread_current();
    if (!status && !job.main_task && !is_in_gear() && job_may_use_link()) shut_down();
    if (job.is_open || !job.is_embedded) shutdown_exit(status);
}
