/* Opening and closing the link. MPI's errors on the private communicators end the job. */
#include "mpi/session.h"

#include "scheduler/pool/threads.h"

#include <stdio.h>
#include <stdlib.h>

Session session;

static bool has_initialised, is_open;
static atomic_bool is_finalizing;
static void (*on_finalize)(void);

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while MPI can still be used. */
static int note_finalize(MPI_Comm communicator, int key, void *value, void *extra) {
    (void)communicator, (void)key, (void)value, (void)extra;
    is_finalizing = true;
    if (is_open) on_finalize();
    return MPI_SUCCESS;
}

static void watch_for_finalize(void (*before_finalize)(void)) {
    if (on_finalize) return;
    on_finalize = before_finalize;
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

static Failure *initialise(bool has_communicator, int *level) {
    int is_initialised = 0, is_finalized = 0;
    MPI_Initialized(&is_initialised);
    MPI_Finalized(&is_finalized);
    if (is_finalized) return failure_new(GEARS_MISUSE, NULL, "the ranks cannot be joined after MPI_Finalize");
    if (is_initialised) {
        MPI_Query_thread(level);
        return NULL;
    }
    if (has_communicator) return failure_new(GEARS_MISUSE, NULL, "gears_mpi_start: call MPI_Init first");
    /* Without a launcher Open MPI would start a daemon, which only a program that spawns processes needs. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, level) != MPI_SUCCESS)
        return failure_new(GEARS_FAILED, NULL, "MPI cannot be initialised");
    has_initialised = true;
    return NULL;
}

static Failure *check_use(MPI_Comm communicator, int level) {
    int is_main = 0, is_between_groups = 0;
    MPI_Is_thread_main(&is_main);
    if (level < MPI_THREAD_MULTIPLE && !has_initialised && thread_current()->local.frame->context.gear)
        return failure_new(
            GEARS_MISUSE, NULL,
            "below MPI_THREAD_MULTIPLE, a gear cannot join the ranks; call gears_mpi_start before it");
    if (level < MPI_THREAD_SERIALIZED && !is_main)
        return failure_new(
            GEARS_MISUSE, NULL,
            "below MPI_THREAD_SERIALIZED, only the thread that called MPI_Init may join the ranks");
    if (communicator == MPI_COMM_NULL)
        return failure_new(GEARS_MISUSE, NULL, "gears_mpi_start: the communicator is MPI_COMM_NULL");
    MPI_Comm_test_inter(communicator, &is_between_groups);
    return is_between_groups ? failure_new(GEARS_MISUSE, NULL, "gears_mpi_start: it is an inter-communicator")
                             : NULL;
}

Failure *link_open(const int *communicator, void (*before_finalize)(void), Membership *membership) {
    int level = MPI_THREAD_SINGLE;
    const bool had_initialised = has_initialised;
    Failure *failure = initialise(communicator, &level);
    if (failure) return failure;
    MPI_Comm given = communicator ? MPI_Comm_f2c((MPI_Fint)*communicator) : MPI_COMM_WORLD;
    failure = check_use(given, level);
    if (failure) return failure;
    MPI_Comm_dup(given, &session.ranks);
    MPI_Comm_set_errhandler(session.ranks, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_dup(session.ranks, &session.waves);
    MPI_Comm_rank(session.ranks, &session.rank);
    MPI_Comm_size(session.ranks, &session.rank_count);
    MPI_Comm_split_type(session.ranks, MPI_COMM_TYPE_SHARED, session.rank, MPI_INFO_NULL, &session.node);
    /* Our own calls are serialised, but a program that initialised MPI could call it at any time. */
    *membership =
        (Membership){.rank = session.rank,
                     .rank_count = session.rank_count,
                     .is_funnelled = level < (has_initialised ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE),
                     .is_embedded = !has_initialised};
    node_share_cpus(membership, has_initialised && !had_initialised);
    watch_for_finalize(before_finalize);
    point_to_point_open();
    is_open = true;
    return NULL;
}

void link_close(void) {
    is_open = false;
    point_to_point_close();
    reduction_free();
    MPI_Comm_free(&session.node);
    MPI_Comm_free(&session.waves);
    MPI_Comm_free(&session.ranks);
}

void link_finalize(void) {
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (is_finalized) return;
    if (is_finalizing) link_abort(EXIT_SUCCESS);
    MPI_Finalize();
}

void link_abort(int status) {
    fcloseall();
    MPI_Abort(MPI_COMM_WORLD, status);
    _Exit(status);
}

void link_set_piece(size_t bytes) { session.piece = bytes; }
