/* The scheduler's interface to the OpenCL devices. It hands over jobs, each a kernel launch or a fetch of
 * data to the host, and a device thread carries them out. Any thread may call. Only device_start, device_stop
 * and device_await_preparation block.
 *
 * The scheduler hands over a use of a range only after every conflicting earlier use has ended on the host or
 * has been `issued` here. The device layer keeps that order among its own commands. */
#ifndef GEARS_DEVICE_H
#define GEARS_DEVICE_H

#include "base/block.h"
#include "base/text.h"
#include "context/gears_context.h"
#include "context/task/copies.h"

#include <stdint.h>

/* A data parameter, as a job uses it. Uses of one job may overlap. One with no data is ignored. */
typedef struct DeviceUse {
    Range range;
    gears_mode mode;
    /* For a reducer in a launch: host memory of range.bytes that receives the fold of the work-items'
     * private copies. The launch leaves the data gear itself alone. */
    void *reduction;
    /* If not 0, the size that the kernel is told the parameter has. It touches only `range`. */
    size_t whole_bytes;
    size_t lead; /* for such a reducer: the bytes of the parameter before `range` */
    Pitch pitch; /* of a block, whose span is `range` */
} DeviceUse;

/* In offsets from the start of its data gear. */
static inline Block use_block(const DeviceUse *use) {
    return (Block){use->range.offset, use->range.bytes, use->pitch};
}

static inline size_t use_bytes(const DeviceUse *use) {
    const Block block = use_block(use);
    return block.pitch.row ? block_size(&block) : block.bytes;
}

/* A generated kernel takes the gear's values as one argument, padded to a multiple of this. */
enum { DEVICE_VALUES_PADDING = 8 };

/* A kernel that runs in slices has a multiple of so many indices in each. */
enum { DEVICE_SLICE_GRANULE = 1 << 16 };

typedef struct DeviceJob DeviceJob;

/* How the scheduler learns of kernels that fail. These run on the device thread, before `done`. */
typedef struct DeviceFailureHooks {
    /* For an early launch, once what it follows is known: whether poison has reached its uses meanwhile. Then
     * it is done without being issued. */
    bool (*meets_poison)(DeviceJob *job);
    /* `record` is that of the lowest index that failed; see kernels/arguments.h. */
    void (*fail)(DeviceJob *job, const uint64_t *record);
    /* Its kernel does nothing, because `cause` has failed or was cancelled. */
    void (*cancel)(DeviceJob *job, const DeviceJob *cause);
    /* After one of those two, for each range that it should have written and no later launch has. */
    void (*poison)(DeviceJob *job, const Range *range, gears_mode mode);
} DeviceFailureHooks;

/* The job and all that it points to stay valid until `done` is called. Both callbacks run on a thread
 * of the device layer with no lock held, and may hand over further jobs. */
struct DeviceJob {
    const gears_gear *gear; /* NULL in a fetch */
    const void *values;     /* gear->values_size bytes */
    size_t extent[3];
    const DeviceUse *uses;
    size_t use_count;
    /* For a __gpu(host) gear: runs its body, in which the calls of gears_opencl.h act on this job. Gives
     * NULL, or a message that lasts until `done`. A run that lacked memory and queued nothing may be
     * repeated. */
    const char *(*run_host_gear)(DeviceJob *job);
    /* Launches only, and at most once, before `done`: later uses may now be handed over. */
    void (*issued)(DeviceJob *job);
    /* `error` is NULL, or a message that lasts for the call. An error before `issued` changed no data, unless
     * `has_changed_data` is set: the job failed after it had queued something. */
    void (*done)(DeviceJob *job, const char *error);
    uint64_t nanoseconds; /* the kernel's time on the device, set before `done` if `is_timed` */
    bool is_timed, has_changed_data;
    size_t record_words; /* in each record of a failure; 0 if the kernel cannot fail in this launch */
    /* A bit for each use that is not declared `reduce`, and that the indices fold into: in private copies, so
     * that its mode here is a reducer's; or by atomics. */
    uint64_t copied_folds, atomic_folds;
    bool is_serial;       /* one work-item must run every index */
    uint64_t elementwise; /* a bit for each use of which index i touches only element i */
    bool is_narrow;       /* the launch is not proved to suit gears_wide */
    bool checks_all;      /* the launch is not proved to stay in bounds */
    bool is_early;        /* a launch: some of its uses were unconfirmed when their poison was looked for */
    bool is_provisional;  /* a fetch: it records no write, since its call may yet be cancelled */
    bool is_unconfirmed;  /* set before `issued`, if the kernel may fail or be cancelled */
    const DeviceFailureHooks *failures; /* for a launch that is early or can fail */
    struct Call *traced;                /* for the trace: what the job is for, or NULL */
    /* The rest are the device layer's own. */
    DeviceJob *next;
    size_t references; /* one until it has been planned, and one for each command that it waits for */
    char *error;       /* its first failure, or NULL */
};

/* Runs job->gear->kernel, starting the device if need be. */
void device_launch(DeviceJob *job);

/* If the host may use this now, records the use (a write invalidates the device's copy of the range) and
 * gives true. Otherwise the caller needs a fetch. Only for a data gear that has copies. */
bool device_host_may_use(const DeviceUse *use);

/* Makes the uses valid on the host and records them, then calls `done`. */
void device_fetch(DeviceJob *job);

/* Whether the last write to any of these bytes is by a launch that is issued, but may yet turn out to have
 * failed. If not, their poison is in place. The host may not use them until then, and a fetch waits. The
 * second is for all data gears, and costs one load. */
bool device_is_unconfirmed(const DeviceUse *use);
bool device_has_unconfirmed(void);

/* NEVER: there is no device, it lacks an ability or is broken, or the kernel does not build. */
typedef enum DeviceReadiness {
    DEVICE_CLOSED,
    DEVICE_UNBUILT,
    DEVICE_PREPARING,
    DEVICE_READY,
    DEVICE_NEVER
} DeviceReadiness;

typedef struct DeviceForecast {
    DeviceReadiness readiness;
    bool fits, is_cpu, shares_host_memory; /* known once a device is open */
    size_t bytes_up;                       /* what a launch would upload now */
    size_t bytes_down;                     /* what running on the host would download now */
} DeviceForecast;

/* For GEARS_ANY. It never waits for the driver. */
DeviceForecast device_forecast(const gears_gear *gear, const DeviceUse *uses, size_t use_count);

/* A kernel has two forms; see DeviceJob.checks_all. A forecast is for the one without. */
DeviceReadiness device_readiness(const gears_kernel *kernel, bool checks_all);

/* Opens the devices if they are closed, and otherwise builds the gear's kernel. It returns at once, and only
 * later forecasts tell how that went. */
void device_prepare(const gears_gear *gear, bool checks_all);

/* Waits for what device_prepare has begun, and begins no more. For a thread that is about to call exit. */
void device_await_preparation(void);

/* Before the devices start: this process is number `index` of `count` that share the machine's. */
void device_share(int index, int count);

/* For a new thread that will run gears. If the device thread started it, this unblocks the program's
 * signals. */
void device_shed_signal_mask(void);

/* False, with the reason in `error`, if one of the layer's environment variables has an invalid value. */
bool device_check_settings(Text *error);

/* Visits each data gear that has a valid range on the device. None is destroyed during the visit, and
 * `visit` must not call the device layer. It costs one load when there is none. */
void device_each_resident(void (*visit)(Data *data, void *argument), void *argument);

/* Starts the device and waits for it. Gives its name, or NULL with the reason in `error`. */
const char *device_start(char *error, size_t error_size);

/* The name of the device if it is running, or NULL. */
const char *device_running_name(void);

/* Ends the layer's threads and frees all that it holds. No job may be unfinished, and no data that is still
 * needed may be valid only on a device. Data gears with copies may live on. A later job starts it again. */
void device_stop(void);

/* Whether a job is unfinished, so that it is not safe to run the driver's exit handlers. */
bool device_is_busy(void);

/* Whether every job's `done` has also returned. */
bool device_is_quiet(void);

typedef struct DeviceTraffic {
    uint64_t bytes_up, bytes_down, uploads, downloads;
} DeviceTraffic;

/* Totals since the process began. Reduction results count as downloads. */
DeviceTraffic device_traffic(void);

#endif
