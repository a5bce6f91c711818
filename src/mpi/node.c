/* Shares out the CPUs of a machine among its ranks. */
#include "base/cpu_count.h"
#include "base/memory.h"
#include "mpi/session.h"

#include <stdlib.h>
#include <unistd.h>

/* By default Open MPI's launcher binds each of one or two ranks to a single core, which suits a program with
 * no threads. The launcher's own mask has all the CPUs that the job was given. */
static void undo_default_binding(void) {
    static const char *const bindings[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_rmaps_base_mapping_policy",
        "OMPI_MCA_hwloc_base_cpu_list",       "OMPI_MCA_hwloc_base_cpu_set",
        "OMPI_MCA_rmaps_base_cpus_per_rank",  "OMPI_MCA_orte_rankfile"};
    if (!getenv("OMPI_MCA_orte_bound_at_launch") || session.rank_count > 2) return;
    for (size_t index = 0; index < sizeof bindings / sizeof *bindings; index++)
        if (getenv(bindings[index])) return;
    cpu_set_t launchers;
    if (!sched_getaffinity(getppid(), sizeof launchers, &launchers))
        sched_setaffinity(0, sizeof launchers, &launchers);
}

void node_share_cpus(Membership *member, bool may_unbind) {
    MPI_Comm_rank(session.node, &member->local_rank);
    MPI_Comm_size(session.node, &member->local_count);
    if (may_unbind) undo_default_binding();
    cpu_set_t own, *masks = memory_new((size_t)member->local_count * sizeof own);
    cpu_count_limit(0);
    if (sched_getaffinity(0, sizeof own, &own)) {
        CPU_ZERO(&own);
        for (int cpu = 0; cpu < cpu_count() && cpu < CPU_SETSIZE; cpu++) CPU_SET(cpu, &own);
    }
    MPI_Allgather(&own, sizeof own, MPI_BYTE, masks, sizeof own, MPI_BYTE, session.node);
    member->cpus = cpu_share(masks, member->local_count, member->local_rank, cpu_quota(""));
    memory_free(masks);
}
