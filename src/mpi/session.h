/* What the files that call MPI have in common. */
#ifndef GEARS_MPI_SESSION_H
#define GEARS_MPI_SESSION_H

#include "base/numbers.h"
#include "remote/link.h"

#include <mpi.h>

enum { TAG_HEAD, TAG_BODY, TAG_TEXT, TAG_CLOCK };

typedef struct Session {
    /* Private copies of the job's communicator. All ranks must start the collectives of each in one order,
     * and at a stall only some may have entered the program's. So waves and their verdicts have their own. */
    MPI_Comm ranks, waves;
    int rank, rank_count;
    size_t piece;
} Session;

extern HIDDEN Session session;

/* Of the ranks on this machine, in their order. The caller frees it. */
MPI_Comm machine_communicator(void);

/* Fills in what concerns this rank's machine. With `may_unbind` it undoes a binding that nobody asked for. */
void machine_share_out(Membership *membership, bool may_unbind);

void messages_open(void);
void messages_close(void);

/* Counts an operation in the transfer, and gives the place for its request, which is good until the next
 * call. */
MPI_Request *messages_track(Transfer *transfer);

void all_ranks_close(void);

static inline int piece_of(size_t rest, size_t piece) { return (int)smaller(rest, piece); }

#endif
