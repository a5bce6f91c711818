/* The end of this rank's part in the job: by finishing, by an exit on any rank, or by MPI_Finalize.
 *
 * Several threads may come to end the process. The first in parting_exit does it, and the others wait there.
 */
#ifndef GEARS_PARTING_H
#define GEARS_PARTING_H

#include "remote/post.h"

/* As in RankHooks. */
Failure *parting_leave(void);
void parting_exit(int status);

/* For link_open, and for on_exit. */
void parting_before_finalize(void);
void parting_on_process_exit(int status, void *unused);

/* At the desk. */
void parting_take_exit(Inbound *inbound);

#endif
