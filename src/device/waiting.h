/* How the device thread waits for the devices. Event callbacks come some 50 microseconds late, and a driver's
 * own waits may spin for as long as the kernel runs, so it polls: at once, then ever less often. */
#ifndef GEARS_WAITING_H
#define GEARS_WAITING_H

#include "device/streams.h"

/* Spins or sleeps. That adds at most a sixteenth to a wait, and ends early if a job comes. */
void wait_pause(uint64_t waited);

/* Whether a wait also plans fetches and calls `done`. Then any data gear may be freed, but for those of
 * the job in hand. */
typedef enum Waiting { WAIT_QUIETLY, WAIT_ATTENDING } Waiting;

/* Moves the streams on until `is_over`, which must be so by the time no command is left. */
void wait_until(bool (*is_over)(const void *argument), const void *argument, Waiting waiting);

/* These two wait quietly, until no command is left in the stream or on the buffer. */
void wait_for_stream(const Stream *stream);
void wait_for_buffer(const Buffer *buffer);

/* One turn of an attending wait, with no pause. Says whether anything happened. */
bool wait_attend(void);

/* Whether more commands should wait for some to end. */
bool wait_is_crowded(void);

#endif
