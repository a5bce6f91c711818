/* This folder implements remote/wire/link.h with MPI. These are the state and the calls that its files
 * share. */
#ifndef GEARS_MPI_SESSION_H
#define GEARS_MPI_SESSION_H

#include "base/numbers.h"
#include "remote/wire/link.h"

#include <mpi.h>

enum { TAG_HEADER, TAG_BODY, TAG_TEXT, TAG_CLOCK };

typedef struct Session {
    /* Private copies of the job's communicator. All ranks must start the collectives of a communicator in one
     * order, and at a stall only some may have entered the program's. So termination detection has its
     * own. */
    MPI_Comm ranks, waves;
    MPI_Comm node; /* the ranks on this machine, in their order */
    int rank, rank_count;
    size_t piece;
} Session;

extern HIDDEN Session session;

/* Fills in what concerns this rank's machine. With `may_unbind` it undoes the launcher's default binding. */
void node_share_cpus(Membership *member, bool may_unbind);

void point_to_point_open(void);
void point_to_point_close(void);

/* Adds an operation to the group, and gives the place for its request, which is valid until the next call. */
MPI_Request *point_to_point_track(RequestGroup *requests);

void reduction_free(void);

static inline int piece_of(size_t rest, size_t piece) { return (int)smaller(rest, piece); }

#endif
