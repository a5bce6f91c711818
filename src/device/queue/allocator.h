/* Allocates device memory for a launch, within the device's limit. To make room it evicts the least recently
 * used windows, downloading what is valid only there. Only the device thread may call. */
#ifndef GEARS_DEVICE_ALLOCATOR_H
#define GEARS_DEVICE_ALLOCATOR_H

#include "device/queue/devices.h"

/* Whether the job's uses and so much scratch memory fit within the limit. */
bool allocator_check_limit(const Device *device, const DeviceJob *job, size_t scratch, Problem *problem);

/* Gives each resident use of the job a window, and the others NULL. Overlapping uses share one. `reserve`
 * bytes are left for scratch. The windows are safe from eviction until the next call. It may wait, with
 * POLL_STREAMS_AND_JOBS. */
bool allocator_find_windows(Device *device, const DeviceJob *job, size_t reserve, Window *windows[],
                            Problem *problem);

/* The same, but it empties the device first, and each window is as small as can be. */
bool allocator_find_tight_windows(Device *device, const DeviceJob *job, Window *windows[], Problem *problem);

/* What the limit leaves beside the windows that were found last. */
size_t allocator_room(const Device *device);

/* For the launch whose windows were found last, within its reserve or allocator_check_limit. It may wait,
 * with POLL_STREAMS. */
DeviceBuffer *allocator_scratch(Device *device, size_t bytes, Problem *problem);

/* Before a download of bytes that may be unfilled, which would overwrite the value that a failure restores.
 * It may wait, with POLL_STREAMS. */
void allocator_await_filling(const Window *window, Span span);

/* Frees the windows of data gears that have been freed. */
void allocator_collect(void);

/* Drops every window, and saves nothing. No command may be left. */
void allocator_clear(Device *device);

/* Takes back a list of scratch buffers whose commands have all been submitted. */
void allocator_recycle_scratch(Device *device, DeviceBuffer *list);

void allocator_free_spare(Device *device);

#endif
