/* Finds out which of a stream's parts have completed. They complete in order, so only the oldest event is
 * polled. Only the device thread may call. */
#ifndef GEARS_DEVICE_COMPLETION_H
#define GEARS_DEVICE_COMPLETION_H

#include "device/queue/streams.h"

/* Ends what the device has finished, and says whether there was any. */
bool stream_complete(Stream *stream);

/* Ends every command as failed. */
void stream_fail_all(Stream *stream);

#endif
