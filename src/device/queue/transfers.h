/* Submits uploads and downloads, choosing their stream, parts and staging. None of these waits. `job`,
 * which may be NULL, is the job that waits for the commands. Only the device thread may call. */
#ifndef GEARS_DEVICE_TRANSFERS_H
#define GEARS_DEVICE_TRANSFERS_H

#include "device/queue/streams.h"

/* Makes the block valid in the window, by way of the host if another window has it. */
bool transfers_upload(DeviceJob *job, Window *window, Block block, Problem *problem);

/* The same by a fill, for just those missing parts of a span that hold nothing but zeros. */
bool transfers_fill_zeros(DeviceJob *job, Window *window, Span span, Problem *problem);

/* These make the bytes valid on the host: from one window, or from all of the data gear's. */
bool transfers_download(DeviceJob *job, Window *window, Span span, Problem *problem);
bool transfers_download_all(DeviceJob *job, Residency *residency, Block block, Problem *problem);

/* Downloads from scratch memory, behind the kernels, to memory that is not a data gear's. */
bool transfers_read_scratch(DeviceJob *job, Device *device, Move move, Problem *problem);

/* The same from the status buffer, which does not count as traffic. */
bool transfers_read_status(Device *device, StreamRole role, Move move, Problem *problem);

#endif
