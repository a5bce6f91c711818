/* Times commands by their profiling events, for a job that asks and for the trace. */
#ifndef GEARS_DEVICE_TIMING_H
#define GEARS_DEVICE_TIMING_H

#include "device/queue/commands.h"

typedef struct CommandTimer {
    cl_event opening;       /* a marker before a command that queues several things, or NULL */
    uint64_t before, after; /* the host's clock around the queueing */
} CommandTimer;

/* With a queue, it puts the opening marker there. */
bool timing_begin(CommandTimer *timer, cl_command_queue queue, Problem *problem);
void timing_note_queued(CommandTimer *timer);

/* Each of these ends the timer. `job` may be NULL. If the driver gives no times, the host's are used. */
void timing_report(CommandTimer *timer, int64_t *clock_offset, cl_event event, DeviceJob *job,
                   CommandKind kind, size_t bytes);
void timing_discard(CommandTimer *timer);

#endif
