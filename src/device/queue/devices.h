/* The devices in use, and all that is kept for them. It belongs to the device thread. */
#ifndef GEARS_DEVICE_DEVICES_H
#define GEARS_DEVICE_DEVICES_H

#include "device/cl/discovery.h"
#include "device/cl/programs.h"
#include "device/cl/settings.h"
#include "device/queue/streams.h"

struct Device {
    DeviceInfo info;
    cl_context context;              /* NULL until the device is first chosen for a gear */
    cl_command_queue blocking_queue; /* for blocking calls, which must not wait behind a stream */
    size_t limit;                    /* on the bytes of all its buffers */
    bool borrows;                    /* kernels work on the host's memory itself */
    bool is_lost;                    /* it would not open, and others did */
    Programs programs;
    BufferPool pool;
    Stream streams[STREAM_ROLES];
    TAILQ_HEAD(, Window) windows; /* least recently used first */
    int64_t clock_offset;         /* from its profiling clock to the host's */
};

typedef struct Devices {
    Device *all; /* NULL while the fleet is closed */
    size_t count;
    DeviceSettings settings;
    bool is_broken; /* data on the devices can no longer be trusted, so every job that needs it fails */
    Problem failure;
} Devices;

extern Devices devices;

#define FOR_EACH_DEVICE(each)                                                                                \
    for (Device * (each) = devices.all; (each) && (each) < devices.all + devices.count; (each)++)

/* Chooses the devices and opens the first, unless that is done. */
bool devices_open(Problem *problem);
bool devices_open_one(Device *device, Problem *problem);

/* No command may be left. */
void devices_close(void);

void devices_break(const Problem *problem);

/* False, with the cause, if the fleet is broken. */
bool devices_check_health(Problem *problem);

#endif
