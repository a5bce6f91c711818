/* Chooses the devices that run gears, and how they are used, from the environment: those that GEARS_DEVICE
 * names, or else the best. */
#ifndef GEARS_DEVICE_SELECTION_H
#define GEARS_DEVICE_SELECTION_H

#include "device/cl/discovery.h"

typedef struct DeviceSettings {
    const char *devices; /* GEARS_DEVICE, or NULL */
    size_t memory;       /* GEARS_DEVICE_MEMORY, or 0 */
    bool always_copies;  /* GEARS_DEVICE_COPY */
    bool caches;         /* GEARS_KERNEL_CACHE */
} DeviceSettings;

bool device_settings_read(DeviceSettings *settings, Problem *problem);
bool selection_allows_opencl(const char *setting, Problem *problem);

enum { SELECTION_MOST_DEVICES = 64 };

/* This process is number `index` of `count` that share the machine's devices. */
typedef struct DeviceShare {
    size_t index, count;
} DeviceShare;

typedef struct DeviceSelection {
    size_t numbers[SELECTION_MOST_DEVICES];
    size_t count;
    size_t sharers; /* the processes that use each of these devices */
} DeviceSelection;

bool selection_make(const DeviceList *list, const char *setting, DeviceShare share,
                    DeviceSelection *selection, Problem *problem);
bool selection_has(const DeviceSelection *selection, size_t number);

#endif
