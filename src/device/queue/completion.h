/* Finds out which parts of a stream have completed, and retires them. They complete in order, so only the
 * oldest event is polled. Only the device thread may call. */
#ifndef GEARS_DEVICE_COMPLETION_H
#define GEARS_DEVICE_COMPLETION_H

#include "device/queue/streams.h"

/* Retires what the device has finished, and says whether there was any. */
bool stream_complete(Stream *stream);

/* Ends every command as failed. */
void stream_fail_all(Stream *stream);

#endif
