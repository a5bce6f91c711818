#include "remote/control/startup.h"

#include "base/cpu_count.h"
#include "base/environment.h"
#include "base/numbers.h"
#include "device/device.h"
#include "remote/control/fail_fast.h"
#include "remote/control/progress.h"
#include "remote/control/shutdown.h"
#include "remote/control/termination.h"
#include "remote/protocol/backlog.h"
#include "remote/protocol/collectives.h"
#include "remote/protocol/put_receiver.h"
#include "remote/protocol/put_sender.h"
#include "remote/protocol/rpc_client.h"
#include "remote/protocol/rpc_server.h"
#include "remote/protocol/takes.h"
#include "remote/protocol/transfer.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "remote/wire/receive_buffers.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/state/thread.h"
#include "trace/trace.h"

#include <stdio.h>
#include <stdlib.h>

enum { USUAL_WINDOW = 64 << 20, LEAST_WINDOW = 4096, LEAST_PIECE = 64, MOST_PIECE = 1 << 30 };

static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER;

/* ---- Joining ---- */

static const MessageHandler handlers[MESSAGE_KINDS] = {
    [MESSAGE_ITEM] = {put_receiver_open_item, put_receiver_deliver_item},
    [MESSAGE_TAKE] = {NULL, takes_answer},
    [MESSAGE_CANCEL_TAKE] = {NULL, takes_cancel},
    [MESSAGE_CALL] = {rpc_server_open_call, rpc_server_deliver_call},
    [MESSAGE_RESULT] = {rpc_client_open_result, rpc_client_deliver_result},
    [MESSAGE_FAIL_FAST] = {NULL, rpc_client_take_fail_fast},
    [MESSAGE_CREDIT] = {NULL, put_sender_take_credit},
    [MESSAGE_OFFER] = {NULL, put_receiver_take_offer},
    [MESSAGE_PULL] = {NULL, put_sender_take_pull},
    [MESSAGE_EXIT] = {NULL, shutdown_take_exit},
};

static Failure *check_binaries(const Membership *member) {
    const uint64_t own = marshal_build_id();
    uint64_t first = own;
    link_broadcast_blocking(&first, sizeof first);
    uint64_t odd_rank = own == first ? 0 : (uint64_t)member->rank;
    link_max_blocking(&odd_rank, 1);
    if (!odd_rank) return NULL;
    return failure_new(GEARS_MISUSE, NULL,
                       "ranks 0 and %d run different binaries; every rank must run the same build",
                       (int)odd_rank);
}

typedef struct JobSettings {
    size_t window, piece;
    bool is_traced;
    char error[ENVIRONMENT_ERROR_BYTES];
} JobSettings;

/* Every rank gets what rank 0 has in its environment, or its failure. */
static Failure *agree_on_settings(JobSettings *settings) {
    static const SizeRange window = {LEAST_WINDOW, PTRDIFF_MAX, "of 4K or more, such as 64M"};
    static const SizeRange piece = {LEAST_PIECE, MOST_PIECE, "from 64 to 1G"};
    *settings = (JobSettings){USUAL_WINDOW, MOST_PIECE, environment_text("GEARS_TRACE") != NULL, ""};
    Text error = TEXT_IN(settings->error);
    if (environment_size("GEARS_MPI_WINDOW", window, &settings->window, &error))
        environment_size("GEARS_MPI_PIECE", piece, &settings->piece, &error);
    link_broadcast_blocking(settings, sizeof *settings);
    return *settings->error ? failure_new(GEARS_MISUSE, NULL, "%s", settings->error) : NULL;
}

static Failure *open_job(const int *communicator) {
    Membership member;
    JobSettings settings;
    Failure *failure = link_open(communicator, shutdown_before_finalize, &member);
    if (failure) return failure;
    failure = check_binaries(&member);
    if (!failure) failure = agree_on_settings(&settings);
    if (failure) {
        link_close();
        if (!member.is_embedded) link_finalize();
        return failure;
    }
    job.rank = member.rank;
    job.rank_count = member.rank_count;
    snprintf(job.label, sizeof job.label, "rank %d: ", job.rank);
    job.is_funnelled = member.is_funnelled;
    job.is_embedded = member.is_embedded;
    job.is_oversubscribed = !member.cpus;
    job.host = pthread_self();
    job.window = larger(settings.window / larger(job.rank_count - 1, 1), LEAST_WINDOW);
    job.generation++;
    link_set_piece(settings.piece);
    cpu_count_limit(member.cpus ? member.cpus : 1);
    device_share(member.local_rank, member.local_count);
    trace_set_rank(job.rank, job.rank_count);
    if (settings.is_traced) trace_set_clock_offset(link_clock_offset());
    transport_open(handlers);
    put_sender_open();
    put_receiver_open();
    backlog_open();
    rpc_client_open();
    collectives_open();
    termination_open();
    job.is_open = true;
    return NULL;
}

static void note_joined(void) {
    if (!atomic_exchange(&job.has_joined, true)) on_exit(shutdown_on_process_exit, NULL);
}

static Failure *join_for_main(void) {
    Failure *failure = job.is_open ? NULL : open_job(NULL);
    if (!failure) note_joined();
    return failure;
}

static void finish_main(void) { task_count_down(&thread_current()->local, job.main_task, 1); }

static void on_own_part_finished(Local *local, Task *task) {
    if (task->failure)
        task_count_down(local, job.main_task, 1);
    else
        termination_finish(finish_main);
}

static Task *adopt_main(Local *local, Task *main) {
    job.main_task = main;
    main->count++;
    Task *own_part = task_new(local, main, on_own_part_finished, NULL);
    if (job.rank_count > 1) fail_fast_start(own_part);
    /* From here on, gears may arrive from other ranks. */
    Failure *failure = progress_start();
    if (failure) job_abort("%s", failure->message);
    return own_part;
}

/* The runtime must be running before anything arrives. */
static Failure *join(const int *communicator) {
    Thread *thread = thread_current();
    Failure *failure = open_job(communicator);
    if (failure) return failure;
    if (!thread->is_internal && !thread->has_tasks) {
        failure = runtime_enter(thread, &thread->has_tasks);
        runtime_leave(thread, &thread->has_tasks);
    }
    if (!failure) failure = progress_start();
    if (failure) job_abort("%s", failure->message);
    note_joined();
    return NULL;
}

Failure *startup_join(const int *communicator) {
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

Failure *startup_join_by_default(void) {
    if (LIKELY(job.has_joined)) return NULL;
    pthread_mutex_lock(&joining);
    Failure *failure = job.has_joined ? NULL : join(NULL);
    pthread_mutex_unlock(&joining);
    return failure;
}

/* ---- Hooks ---- */

static bool is_open(void) { return job.is_open; }
static bool is_transferring(void) { return job.calls_in_transit; }

static const char *label(void) { return job.rank_count > 1 ? job.label : ""; }

/* Unlike gears_rank_key, gears_rank does not join the job. */
static Failure *check_call(const gears_request *request, const gears_gear *gear) {
    Failure *failure = startup_join_by_default();
    return failure ? failure : rpc_client_check(request, gear);
}

static void depart(Call *call) {
    job.calls_in_transit++;
    if (trace_is_on())
        trace_departure_begin(call, call_is_transfer(call) || !rpc_client_has_pass_parameter(call->gear));
    if (call_is_transfer(call))
        transfer_depart(call);
    else
        rpc_client_depart(call);
    if (trace_is_on()) trace_departure_end();
}

__attribute__((constructor(101))) static void set_hooks(void) {
    static const RankHooks hooks = {
        .join_job = join_for_main,
        .adopt_main = adopt_main,
        .leave_job = shutdown_leave,
        .exit = shutdown_exit,
        .label = label,
        .poll = progress_poll_as_worker,
        .expects_message = progress_expects_message,
        .watches_for_stalls = is_open,
        .wait = progress_wait,
        .check_call = check_call,
        .settle_place = rpc_client_settle_place,
        .depart = depart,
        .is_transferring = is_transferring,
        .put = put_sender_put,
        .plan_asking = takes_plan,
        .ask = takes_ask,
        .end_asking = takes_end,
        .recycle = receive_buffers_recycle,
    };
    rank_hooks = &hooks;
}
