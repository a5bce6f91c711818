/* How the device thread waits for commands. Event callbacks come some 50 microseconds late, and a driver's
 * own waits may spin for as long as the kernel runs. So it polls: continuously at first, then less and less
 * often. */
#ifndef GEARS_DEVICE_POLLING_H
#define GEARS_DEVICE_POLLING_H

#include "device/queue/streams.h"

/* Spins or sleeps. That adds at most a sixteenth to a wait, and ends early if a job comes. */
void polling_pause(uint64_t waited);

/* With the second, a wait also plans fetches and calls `done`. Then any data gear may be freed, except those
 * of the job being planned. */
typedef enum PollMode { POLL_STREAMS, POLL_STREAMS_AND_JOBS } PollMode;

/* Advances the streams until `is_over`, which must be true by the time no command is left. */
void polling_until(bool (*is_over)(const void *argument), const void *argument, PollMode poll_mode);

/* These two wait with POLL_STREAMS, until no command is left in the stream or on the buffer. */
void polling_until_empty(const Stream *stream);
void polling_until_idle(const DeviceBuffer *buffer);

/* Calls `done` for each job that has nothing left to wait for, and says whether there were any. */
bool polling_finish_jobs(void);

/* One step of POLL_STREAMS_AND_JOBS, with no pause. Says whether anything happened. */
bool polling_step(void);

/* Whether more commands should wait for some to end. */
bool polling_has_too_many_commands(void);

/* Between OpenCL calls. If the process is exiting, it lets the devices finish, and then pauses. */
void polling_pause_if_exiting(void);

#endif
