/* Enqueues the parts of a stream on its OpenCL queue, directly or through the submit thread. A batch is a
 * series of short kernels that are queued faster than they complete. Only the device thread may call. */
#ifndef GEARS_DEVICE_SENDING_H
#define GEARS_DEVICE_SENDING_H

#include "device/queue/streams.h"

/* Hands the driver all that may go now, and says whether there was any. */
bool stream_send(Stream *stream);

/* The same, but a short kernel in a batch is left for the next poll. Planning a few and then sending them is
 * much faster than alternating, since each call to the driver leaves the caches cold. */
void stream_send_soon(Stream *stream);

/* Whether the command, if submitted, would be sent at once. */
bool stream_is_clear_for(Stream *stream, const Command *command);

/* These submit and send a command of one part that the stream is clear for. A failure does not break the
 * devices, and the command is still the caller's. Between the two the caller may add its own work to
 * stream_queue. */
bool stream_begin_direct(Stream *stream, const Command *command, CommandTimer *timer, Problem *problem);
bool stream_end_direct(Stream *stream, Command *command, CommandTimer timer, DeviceJob *job,
                       Problem *problem);

/* False if the submit thread has failed, which breaks the devices. */
bool stream_check_submitter(Stream *stream);

#endif
