/* Takes this rank out of the job: when it finishes, when any rank exits, or at MPI_Finalize.
 *
 * Several threads may try to end the process. The first in shutdown_exit does it, and the others block
 * there. */
#ifndef GEARS_REMOTE_SHUTDOWN_H
#define GEARS_REMOTE_SHUTDOWN_H

#include "remote/wire/transport.h"

/* As in RankHooks. */
Failure *shutdown_leave(void);
void shutdown_exit(int status);

/* For link_open, and for on_exit. */
void shutdown_before_finalize(void);
void shutdown_on_process_exit(int status, void *unused);

/* Under the transport lock. */
void shutdown_take_exit(Inbound *inbound);

#endif
