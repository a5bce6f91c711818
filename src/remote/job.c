#include "remote/job.h"

#include "base/cpu_count.h"
#include "context/refusal.h"
#include "device/device.h"
#include "remote/calls.h"
#include "remote/collectives.h"
#include "remote/courier.h"
#include "remote/homes.h"
#include "remote/identity.h"
#include "remote/items.h"
#include "remote/progress.h"
#include "remote/puts.h"
#include "remote/settings.h"
#include "remote/stalemate.h"
#include "remote/storage.h"
#include "remote/takes.h"
#include "remote/visits.h"
#include "remote/waves.h"
#include "scheduler/wait.h"
#include "trace/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* So long may the other ranks take to answer an exit. */
enum { EXIT_SECONDS = 3 };

Job job;

static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_joined;
static Task *main_task;
static _Atomic(const Thread *) thread_in_exit;

/* ---- Ending ---- */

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

static Failure *leave_job(void) {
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

void job_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Failure *failure = failure_from(GEARS_FAILED, NULL, NULL, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "gears: rank %d: %s\n", job.rank, failure->message);
    trace_finish();
    link_abort(EXIT_FAILURE);
}

static void take_exit(Inbound *inbound) { progress_exit_soon((int)inbound_read_number(inbound), EXIT_TOLD); }

static _Noreturn void exit_at_once(int status) {
    fcloseall();
    _exit(status);
}

/* The other ranks are told, so that each writes out what it has and MPI is finalised. */
static void exit_with_others(int status) {
    const bool is_own = progress_exit_cause() == EXIT_OWN;
    if (is_own && status && job.rank_count > 1)
        fprintf(stderr, "gears: rank %d ends the job with status %d\n", job.rank, status);
    /* A launcher ends a job in which a process has gone without MPI_Finalize. */
    if (!job_may_use_link()) exit_at_once(status);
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

static void exit_job(int status) {
    static _Atomic(const Thread *) exiting;
    const Thread *first = NULL;
    /* A gear from another rank can get here before the joining thread has finished. */
    if (refusal_is_stranded || !(job.is_open || has_joined)) return;
    if (!atomic_compare_exchange_strong(&exiting, &first, thread_current()))
        while (first != thread_current()) pause();
    if (job.is_open) {
        fflush(stdout);
        if (!waves_are_over()) exit_with_others(status);
        close_job();
    } else if (status) {
        return;
    }
    if (!first) link_finalize();
    /* That thread waits for this one, and a C library may let only one into exit. */
    if (thread_in_exit && thread_in_exit != thread_current()) exit_at_once(status);
}

static void shut_down(void) {
    if (!job.is_open) return;
    Failure *failure = wait_for_tasks(thread_current());
    if (!failure) failure = leave_job();
    if (failure) job_abort("%s", failure->message);
}

static bool is_in_gear(void) { return thread_current()->local.frame->context.gear; }

/* Waiting there for the job to end would wait for the caller. */
static void before_finalize(void) {
    if (main_task || is_in_gear())
        job_abort("MPI_Finalize: a gear is still running; a program with `__code main` needs no such call");
    shut_down();
}

/* A C program that just returns from main has finished its part, and waits for the other ranks. */
static void on_process_exit(int status, void *unused) {
    (void)unused;
    if (refusal_is_stranded) return;
    thread_in_exit = thread_current();
    if (!status && !main_task && !is_in_gear() && job_may_use_link()) shut_down();
    if (job.is_open || !job.is_guest) exit_job(status);
}

/* ---- Joining ---- */

static const Recipient recipients[PARCEL_KINDS] = {
    [PARCEL_ITEM] = {items_open_item, items_deliver_item},
    [PARCEL_ASK] = {NULL, takes_answer},
    [PARCEL_WITHDRAW] = {NULL, takes_withdraw},
    [PARCEL_CALL] = {visits_open_call, visits_deliver_call},
    [PARCEL_RESULT] = {calls_open_result, calls_deliver_result},
    [PARCEL_CREDIT] = {NULL, puts_take_credit},
    [PARCEL_OFFER] = {NULL, items_take_offer},
    [PARCEL_PULL] = {NULL, puts_take_pull},
    [PARCEL_EXIT] = {NULL, take_exit},
};

static Failure *check_binaries(const Membership *member) {
    const uint64_t own = identity_of_program();
    uint64_t first = own;
    link_share(&first, sizeof first);
    uint64_t odd_rank = own == first ? 0 : (uint64_t)member->rank;
    link_find_greatest(&odd_rank, 1);
    if (!odd_rank) return NULL;
    return failure_new(GEARS_MISUSE, NULL,
                       "ranks 0 and %d run different binaries; every rank must run the same build",
                       (int)odd_rank);
}

static Failure *open_job(const int *communicator) {
    Membership member;
    Settings settings;
    Failure *failure = link_open(communicator, before_finalize, &member);
    if (failure) return failure;
    failure = check_binaries(&member);
    if (!failure) failure = settings_agree(member.rank_count, &settings);
    if (failure) {
        link_close();
        if (!member.is_guest) link_finalize();
        return failure;
    }
    job.rank = member.rank;
    job.rank_count = member.rank_count;
    snprintf(job.label, sizeof job.label, job.rank_count > 1 ? "rank %d: " : "", job.rank);
    job.is_funnelled = member.is_funnelled;
    job.is_guest = member.is_guest;
    job.is_crowded = !member.cpus;
    job.host = pthread_self();
    job.window = settings.window;
    job.generation++;
    link_set_piece(settings.piece);
    cpu_count_limit(member.cpus ? member.cpus : 1);
    homes_set(&member.homes);
    device_share(member.neighbour, member.neighbour_count);
    trace_set_rank(job.rank, job.rank_count);
    if (settings.is_traced) trace_set_clock_offset(link_clock_offset());
    post_open(recipients);
    puts_open();
    items_open();
    calls_open();
    collectives_open();
    waves_open();
    job.is_open = true;
    return NULL;
}

static void note_joined(void) {
    if (!atomic_exchange(&has_joined, true)) on_exit(on_process_exit, NULL);
}

static Failure *join_for_main(void) {
    Failure *failure = job.is_open ? NULL : open_job(NULL);
    if (!failure) note_joined();
    return failure;
}

static void finish_main(void) { task_count_down(&thread_current()->local, main_task, 1); }

static void on_own_part_finished(Local *local, Task *task) {
    const Outcome *outcome = &task->outcome;
    if (outcome->failure && !(outcome->is_cancelled && failure_is_handled(outcome->failure)))
        task_count_down(local, main_task, 1);
    else
        waves_finish(finish_main);
}

static Task *adopt_main(Local *local, Task *main) {
    Failure *failure = progress_start();
    if (failure) job_abort("%s", failure->message);
    main_task = main;
    main->count++;
    Task *own_part = task_new(local, main, on_own_part_finished, NULL);
    stalemate_watch(own_part);
    return own_part;
}

/* The runtime must be running before anything arrives. */
static Failure *join(const int *communicator) {
    Thread *thread = thread_current();
    Failure *failure = open_job(communicator);
    if (failure) return failure;
    if (!thread->is_ours && !thread->has_tasks) {
        failure = runtime_enter(thread, &thread->has_tasks);
        runtime_leave(thread, &thread->has_tasks);
    }
    if (!failure) failure = progress_start();
    if (failure) job_abort("%s", failure->message);
    note_joined();
    return NULL;
}

Failure *job_join(const int *communicator) {
    pthread_mutex_lock(&joining);
    Failure *failure =
        job.is_open
            ? failure_new(GEARS_MISUSE, NULL,
                          "gears_mpi_start: the ranks have been joined already; call it before any other "
                          "call about ranks, or after gears_shutdown")
            : join(communicator);
    pthread_mutex_unlock(&joining);
    return failure;
}

Failure *job_join_by_default(void) {
    if (LIKELY(has_joined)) return NULL;
    pthread_mutex_lock(&joining);
    Failure *failure = has_joined ? NULL : join(NULL);
    pthread_mutex_unlock(&joining);
    return failure;
}

Failure *job_require(const gears_site *site) {
    Failure *failure = job_join_by_default();
    if (failure || job.is_open) return failure;
    return failure_new(GEARS_MISUSE, site,
                       "the ranks have parted at gears_shutdown; gears_mpi_start joins them again");
}

Failure *job_check_rank(long rank, const gears_site *site, const char *subject) {
    if (LIKELY(rank >= 0 && rank < job.rank_count)) return NULL;
    return failure_new(GEARS_MISUSE, site, "%s: there is no rank %ld; the ranks are 0 to %d", subject, rank,
                       job.rank_count - 1);
}

/* ---- Hooks ---- */

static bool is_open(void) { return job.is_open; }
static bool is_transferring(void) { return job.travelling; }

static const char *label(void) { return job.label; }

static gears_place settle_place(gears_place place) {
    return place_rank(place) == job.rank ? place_within_rank(place) : place;
}

static void depart(Call *call) {
    job.travelling++;
    if (trace_is_on()) trace_departure_begin(call, call_is_courier(call) || !calls_pass_any(call->gear));
    if (call_is_courier(call))
        courier_depart(call);
    else
        calls_depart(call);
    if (trace_is_on()) trace_departure_end();
}

__attribute__((constructor(101))) static void set_hooks(void) {
    static const RankHooks hooks = {
        .join_job = join_for_main,
        .adopt_main = adopt_main,
        .leave_job = leave_job,
        .exit = exit_job,
        .label = label,
        .poll = progress_poll_as_worker,
        .expects_message = progress_expects_message,
        .watches_for_stalls = is_open,
        .wait = progress_wait,
        .check_call = calls_check,
        .settle_place = settle_place,
        .depart = depart,
        .is_transferring = is_transferring,
        .put = puts_from_program,
        .plan_asking = takes_plan,
        .ask = takes_ask,
        .end_asking = takes_end,
        .recycle = storage_recycle,
    };
    rank_hooks = &hooks;
}
