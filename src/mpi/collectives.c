/* The collective calls of link.h, and the measuring of clock offsets. */
#include "base/clock.h"
#include "base/memory.h"
#include "mpi/session.h"

#include <string.h>

enum { CLOCK_TRIES = 20 };

void link_broadcast_blocking(void *bytes, size_t count) {
    MPI_Bcast(bytes, (int)count, MPI_BYTE, 0, session.waves);
}

void link_max_blocking(uint64_t *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_MAX, session.waves);
}

void link_gather_text(const char *text, void (*visit)(int rank, const char *text, void *argument),
                      void *argument) {
    if (session.rank) {
        MPI_Ssend(text, (int)strlen(text), MPI_CHAR, 0, TAG_TEXT, session.ranks);
        return;
    }
    visit(0, text, argument);
    for (int rank = 1, length = 0; rank < session.rank_count; rank++) {
        MPI_Status status;
        MPI_Probe(rank, TAG_TEXT, session.ranks, &status);
        MPI_Get_count(&status, MPI_CHAR, &length);
        char *received = memory_new((size_t)length + 1);
        MPI_Recv(received, length, MPI_CHAR, rank, TAG_TEXT, session.ranks, MPI_STATUS_IGNORE);
        visit(rank, received, argument);
        memory_free(received);
    }
}

static void tell_time(int rank) {
    for (int tries = 0; tries < CLOCK_TRIES; tries++) {
        MPI_Recv(NULL, 0, MPI_BYTE, rank, TAG_CLOCK, session.ranks, MPI_STATUS_IGNORE);
        const uint64_t now = clock_nanoseconds();
        MPI_Send(&now, 1, MPI_UINT64_T, rank, TAG_CLOCK, session.ranks);
    }
}

/* The shortest round trip leaves the least doubt about when rank 0 read its clock. */
static int64_t ask_time(void) {
    uint64_t shortest = UINT64_MAX;
    int64_t offset = 0;
    for (int tries = 0; tries < CLOCK_TRIES; tries++) {
        uint64_t told = 0;
        const uint64_t start = clock_nanoseconds();
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, TAG_CLOCK, &told, 1, MPI_UINT64_T, 0, TAG_CLOCK, session.ranks,
                     MPI_STATUS_IGNORE);
        const uint64_t trip = clock_nanoseconds() - start;
        if (trip >= shortest) continue;
        shortest = trip;
        offset = (int64_t)(told - start - trip / 2);
    }
    return offset;
}

/* Only the first rank of each machine asks rank 0, and broadcasts the answer on its machine. */
int64_t link_clock_offset(void) {
    int local_rank = 0;
    MPI_Comm_rank(session.node, &local_rank);
    char asks = (char)(session.rank && !local_rank), *askers = memory_new((size_t)session.rank_count);
    MPI_Gather(&asks, 1, MPI_CHAR, askers, 1, MPI_CHAR, 0, session.ranks);
    for (int rank = 0; rank < session.rank_count; rank++)
        if (askers[rank]) tell_time(rank);
    int64_t offset = asks ? ask_time() : 0;
    MPI_Bcast(&offset, 1, MPI_INT64_T, 0, session.node);
    memory_free(askers);
    return offset;
}

static MPI_Request sum;

void link_start_sum(uint64_t *values, int count) {
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_SUM, session.waves, &sum);
}

bool link_sum_has_ended(void) {
    int has_ended = 0;
    MPI_Test(&sum, &has_ended, MPI_STATUS_IGNORE);
    return has_ended;
}

void link_max(uint64_t *greatest, int count, RequestGroup *requests) {
    MPI_Iallreduce(MPI_IN_PLACE, greatest, count, MPI_UINT64_T, MPI_MAX, session.ranks,
                   point_to_point_track(requests));
}

void link_broadcast(void *bytes, size_t count, int root, RequestGroup *requests) {
    for (size_t at = 0; at < count; at += session.piece)
        MPI_Ibcast((char *)bytes + at, piece_of(count - at, session.piece), MPI_BYTE, root, session.ranks,
                   point_to_point_track(requests));
}

/* MPI folds with the runtime's own arithmetic, so that wrapping and NaNs are as for a reduce parameter. */
static struct {
    const Reducer *reducer;
    MPI_Op operation;
    MPI_Datatype element;
} reduction;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature
static void fold(void *from, void *into, int *count, MPI_Datatype *type) {
    (void)type;
    const Reducer *reducer = reduction.reducer;
    reducer->fold(reducer->mode, into, from, (size_t)*count * reducer->element_size);
}

void reduction_free(void) {
    if (!reduction.reducer) return;
    reduction.reducer = NULL;
    MPI_Op_free(&reduction.operation);
    MPI_Type_free(&reduction.element);
}

void link_reduce(void *bytes, size_t count, const Reducer *reducer, int root, RequestGroup *requests) {
    if (!count) return;
    const size_t size = reducer->element_size, piece = session.piece / size * size;
    reduction_free();
    reduction.reducer = reducer;
    MPI_Op_create(fold, true, &reduction.operation);
    MPI_Type_contiguous((int)size, MPI_BYTE, &reduction.element);
    MPI_Type_commit(&reduction.element);
    for (size_t at = 0; at < count; at += piece) {
        char *own = (char *)bytes + at;
        const int elements = piece_of(count - at, piece) / (int)size;
        const bool is_root = root == session.rank;
        if (root < 0)
            MPI_Iallreduce(MPI_IN_PLACE, own, elements, reduction.element, reduction.operation, session.ranks,
                           point_to_point_track(requests));
        else
            MPI_Ireduce(is_root ? MPI_IN_PLACE : own, is_root ? own : NULL, elements, reduction.element,
                        reduction.operation, root, session.ranks, point_to_point_track(requests));
    }
}
