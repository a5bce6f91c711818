/* Hands a stream's parts to the driver. Only the device thread may call. */
#ifndef GEARS_DEVICE_SENDING_H
#define GEARS_DEVICE_SENDING_H

#include "device/queue/streams.h"

/* Hands the driver all that may go now, and says whether there was any. */
bool stream_send(Stream *stream);

/* The same, but a brief kernel in a run is left for streams_advance. Planning a few and then sending them is
 * much faster than doing both by turns, since each call to the driver leaves the caches cold. */
void stream_send_soon(Stream *stream);

/* Whether the command, if submitted, would be sent at once. */
bool stream_is_clear_for(Stream *stream, const Command *command);

/* For a command of one part that the stream is clear for. If this fails, which breaks nothing, the command is
 * still the caller's. Between the two the caller may put its own work on stream_queue. */
bool stream_begin_direct(Stream *stream, const Command *command, CommandTimer *timer, Problem *problem);
bool stream_end_direct(Stream *stream, Command *command, CommandTimer timer, PendingJob *pending,
                       Problem *problem);

/* False if the relay has failed, and then the fleet is broken. */
bool stream_check_submitter(Stream *stream);

/* Whether the relay is done with it, and has not failed. */
bool stream_owns_queue(Stream *stream);

/* Gives the newest part that was sent an event, if it has none and the relay is done. */
void stream_watch_newest(Stream *stream);

#endif
