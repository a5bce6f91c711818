/* Publishes the state of the first device and of each kernel's build, so that device_forecast can answer on
 * any thread without waiting for the device thread. */
#ifndef GEARS_DEVICE_FORECAST_H
#define GEARS_DEVICE_FORECAST_H

#include "device/cl/discovery.h"
#include "device/device.h"

/* For the device thread. "No device" also stands for a broken one, and lasts until one is opened. */
void forecast_note_open(const DeviceInfo *info, size_t limit, bool borrows);
void forecast_note_no_device(void);
void forecast_note_closed(void);
void forecast_note_build(const gears_kernel *kernel, bool checks_all, bool is_built);

/* For any thread. There is one preparation at a time; `begin` gives false if one is under way. */
bool forecast_begin_preparation(void);
void forecast_end_preparation(void);
bool forecast_is_preparing(void);

#endif
