/* The public calls about ranks. */
#include "gears_mpi.h"

#include "context/frame/refusal.h"
#include "context/frame/resolve.h"
#include "debug/check.h"
#include "remote/control/startup.h"
#include "remote/protocol/collectives.h"
#include "remote/protocol/rpc_client.h"
#include "remote/wire/job.h"
#include "remote/wire/keys.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/control/report.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"

static int status_of(Failure *failure) {
    return failure ? runtime_report(thread_current(), failure, NOTICE_BY_RESULT) : GEARS_OK;
}

static bool has_ranks(void) { return !status_of(startup_join_by_default()); }

int gears_current_rank(void) { return has_ranks() ? job.rank : -1; }
int gears_rank_count(void) { return has_ranks() ? job.rank_count : -1; }

gears_place gears_rank(int rank) { return rpc_client_place(rank); }

const char *gears_rank_key(int rank, const char *key) {
    return key && has_ranks() ? key_on_rank((RankKey){rank, key}) : NULL;
}

int gears_mpi_start_on(int fortran_communicator) {
    Failure *failure = refusal_of_work(NULL);
    return status_of(failure ? failure : startup_join(&fortran_communicator));
}

static Failure *check_collective(Thread *thread, const char *function, int root, bool is_reduction,
                                 const gears_site *site) {
    Failure *failure = refusal_of_work(site);
    if (!failure) failure = startup_join_by_default();
    if (!failure)
        failure = job_check_rank(is_reduction && root == GEARS_ALL_RANKS ? 0 : root, site, function);
    if (!failure && run_current(thread)->state.is_leaf)
        failure = failure_new(GEARS_MISUSE, site, "%s: an iterated gear or a meta gear cannot start a task",
                              function);
    return failure;
}

static int start_collective(const char *function, const void *address, gears_mode operation, int root,
                            gears_site site) {
    Thread *thread = thread_current();
    Resolved resolved;
    Failure *failure = check_collective(thread, function, root, mode_reduces(operation), &site);
    const Fault fault =
        failure ? FAULT_NONE : resolve_address(&thread->local, thread->local.frame, address, &resolved);
    if (fault)
        failure = resolve_failure(fault, &site, function, &(gears_argument){.address = address}, &resolved);
    if (!failure && !thread->is_internal && !thread->has_tasks)
        failure = runtime_enter(thread, &thread->has_tasks);
    if (!failure) failure = collectives_start(operation, &resolved, root, site);
    active_drain(thread);
    if (check_is_on()) check_resume();
    return status_of(failure);
}

int gears_mpi_broadcast_at(const void *address, int root, const char *file, int line) {
    return start_collective("gears_mpi_broadcast", address, GEARS_OUT, root, (gears_site){file, line});
}

int gears_mpi_reduce_at(const void *address, gears_mode operation, int root, const char *file, int line) {
    const gears_site site = {file, line};
    if (!mode_reduces(operation) || operation > GEARS_REDUCE_MAX)
        return status_of(failure_new(GEARS_MISUSE, &site,
                                     "gears_mpi_reduce: the operation %d is not a GEARS_REDUCE_* mode",
                                     (int)operation));
    return start_collective("gears_mpi_reduce", address, operation, root, site);
}
