/* Makes the commands that move data. None of these waits. Only the device thread may call.
 * The flight, which may be NULL, waits for the commands. */
#ifndef GEARS_DEVICE_TRANSFERS_H
#define GEARS_DEVICE_TRANSFERS_H

#include "device/queue/pending_jobs.h"

/* Up to this, a transfer takes about as long as handing over between streams does. */
enum { TRANSFERS_SMALL_BYTES = 1 << 20 };

/* Makes the span valid in the window, by way of the host if another window has it. */
bool transfers_upload(PendingJob *pending, Window *window, Span span, Problem *problem);

/* Makes the span valid on the host: as far as this window has it, or all of it. */
bool transfers_download(PendingJob *pending, Window *window, Span span, Problem *problem);
bool transfers_download_all(PendingJob *pending, Residency *residency, Span span, Problem *problem);

/* Downloads from scratch memory, behind the kernels, to memory that is not a data gear's. */
bool transfers_read_scratch(PendingJob *pending, Device *device, DeviceBuffer *scratch, Span span, void *host,
                            Problem *problem);

#endif
