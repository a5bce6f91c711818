/* Joins this process to the job, and installs the hooks through which the runtime reaches this folder. */
#ifndef GEARS_REMOTE_STARTUP_H
#define GEARS_REMOTE_STARTUP_H

#include "context/task/failure.h"

/* Every rank calls it. `communicator` is as for link_open. */
Failure *startup_join(const int *communicator);

/* Joins all ranks, unless this process has been in a job before. */
Failure *startup_join_by_default(void);

#endif
