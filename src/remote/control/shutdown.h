/* The end of this rank's part in the job: by finishing, by an exit on any rank, or by MPI_Finalize.
 *
 * Several threads may come to end the process. The first in parting_exit does it, and the others wait there.
 */
#ifndef GEARS_REMOTE_SHUTDOWN_H
#define GEARS_REMOTE_SHUTDOWN_H

#include "remote/wire/transport.h"

/* As in RankHooks. */
Failure *shutdown_leave(void);
void shutdown_exit(int status);

/* For link_open, and for on_exit. */
void shutdown_before_finalize(void);
void shutdown_on_process_exit(int status, void *unused);

/* At the desk. */
void shutdown_take_exit(Inbound *inbound);

#endif
