/* Gears across MPI ranks, for programs that are built with gears-cc --mpi. docs/mpi.md is its manual. */
#ifndef GEARS_MPI_H
#define GEARS_MPI_H

#include "gears.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each returns -1 if the ranks cannot be joined. */
GEARS_API int gears_current_rank(void);
GEARS_API int gears_rank_count(void);

/* The place of a rank. For a place within it, add one: gears_rank(2) | GEARS_GPU. */
GEARS_API gears_place gears_rank(int rank);

/* A rank's key, for gears_put, gears_update, take and peek. The text lasts as long as the process. */
GEARS_API const char *gears_rank_key(int rank, const char *key);

/* Each starts a task on p, and returns 0 or a gears_status. All ranks make the same calls in the same order.
 * The operation is a GEARS_REDUCE_* mode; the result replaces p on the root, which may be GEARS_ALL_RANKS. */
#define gears_mpi_broadcast(p, root) gears_mpi_broadcast_at(p, root, GEARS_HERE)
#define gears_mpi_reduce(p, operation, root) gears_mpi_reduce_at(p, operation, root, GEARS_HERE)

enum { GEARS_ALL_RANKS = -1 };

/* For a program that has initialised MPI: the ranks are those of this MPI_Comm, until gears_shutdown. All of
 * them call it. Returns 0 or a gears_status. */
#define gears_mpi_start(communicator) gears_mpi_start_on((int)MPI_Comm_c2f(communicator))

/* ---- Used by the macros ---- */

GEARS_API int gears_mpi_broadcast_at(const void *address, int root, const char *file, int line);
GEARS_API int gears_mpi_reduce_at(const void *address, gears_mode operation, int root, const char *file,
                                  int line);
GEARS_API int gears_mpi_start_on(int fortran_communicator);

#ifdef __cplusplus
}
#endif

#endif
