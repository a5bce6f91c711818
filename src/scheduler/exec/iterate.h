/* `iterate`: a parallel loop, as one task whose indices the workers divide in contiguous ranges.
 *
 * The worker that takes the call is its leader, and posts it in a permanent slot that idle workers watch.
 * Each worker has a share of the indices, the same every time so that caches stay warm, cut into chunks. It
 * takes its own chunks and then others', one CAS each. The last to finish ends the task. */
#ifndef GEARS_ITERATE_H
#define GEARS_ITERATE_H

#include "scheduler/state/thread.h"

/* For a call that has been admitted to the host. */
void loop_run(Thread *thread, Call *call);

/* A range of a loop's indices, in row-major order. `done` takes over the failure, and the task. */
typedef struct LoopPart LoopPart;
struct LoopPart {
    size_t first, end;
    void (*done)(Thread *thread, LoopPart *part, Failure *failure);
};

/* A loop that runs in parts is announced once, before the first. */
void loop_announce(Call *call);
void loop_run_part(Thread *thread, Call *call, LoopPart *part);

/* For a worker that has been idle this long. With an ancestor, it helps only the loops that descend from
 * that. Returns whether it ran anything. */
bool loops_help(Thread *thread, uint64_t idle_ticks, Ancestor *ancestor);

/* Whether a loop may have chunks that are not yet taken. */
bool loops_are_open(void);

#endif
