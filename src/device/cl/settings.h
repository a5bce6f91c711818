/* The device layer's environment variables, apart from GEARS_DEVICE. */
#ifndef GEARS_DEVICE_SETTINGS_H
#define GEARS_DEVICE_SETTINGS_H

#include "device/cl/problem.h"

typedef struct DeviceSettings {
    size_t memory;      /* GEARS_DEVICE_MEMORY, or 0 */
    bool always_copies; /* GEARS_DEVICE_COPY */
    bool caches;        /* GEARS_KERNEL_CACHE */
} DeviceSettings;

bool device_settings_read(DeviceSettings *settings, Problem *problem);

#endif
