/* Reports a deadlock of the whole job, which users know as a stall. Called under the transport lock, on a
 * rank on which nothing runs. */
#ifndef GEARS_REMOTE_DEADLOCK_H
#define GEARS_REMOTE_DEADLOCK_H

#include <stdint.h>

/* Every rank calls it. Rank 0 prints one report on all. A `__code main` program then exits; in any
 * other the waiting tasks are cancelled. `entered` is as for collectives_abandon. */
void deadlock_report(uint64_t entered);

#endif
