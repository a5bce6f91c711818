/* The state of the devices in use. Only the device thread may use it; launch/lifecycle.h opens and closes
 * them. */
#ifndef GEARS_DEVICE_DEVICES_H
#define GEARS_DEVICE_DEVICES_H

#include "base/containers/list.h"
#include "device/cl/programs.h"
#include "device/cl/selection.h"
#include "device/queue/streams.h"
#include "kernels/arguments.h"

typedef struct Outcome Outcome;

/* A device's launches that are unconfirmed; see outcomes.h. */
typedef struct Outcomes {
    Outcome *oldest, *newest, *first_unread;
    Outcome *by_slot[GEARS_SLOT_COUNT];
    size_t added, ended;
} Outcomes;

struct Device {
    DeviceInfo info;
    OpenclContext cl; /* closed until the device is first chosen for a gear */
    size_t limit;     /* on the bytes of all its buffers */
    bool borrows;     /* kernels work on the host's memory itself */
    bool is_lost;     /* it failed to open, and routing skips it */
    BufferPool pool;
    Stream streams[STREAM_ROLES];
    QUEUE_OF(Window) windows;    /* least recently used first */
    int64_t clock_offset;        /* from its profiling clock to the host's */
    struct StatusBuffer *status; /* NULL until a kernel may fail */
    Outcomes outcomes;
};

typedef struct Devices {
    Device *all; /* NULL while they are closed */
    size_t count;
    DeviceSettings settings;
    bool is_broken; /* data on the devices can no longer be trusted, so every job that needs it fails */
    Problem failure;
} Devices;

extern Devices devices;

#define FOR_EACH_DEVICE(each)                                                                                \
    for (Device * (each) = devices.all; (each) && (each) < devices.all + devices.count; (each)++)

#define FOR_EACH_STREAM(each)                                                                                \
    FOR_EACH_DEVICE (device)                                                                                 \
        for (Stream * (each) = device->streams; (each) < device->streams + STREAM_ROLES; (each)++)

void devices_break(const Problem *problem);

/* False, with the cause, if the devices are broken. */
bool devices_check_health(Problem *problem);

#endif
