/* A launch is reported as issued before it runs, so what a kernel that may fail writes is *unconfirmed* until
 * its status word has been read. A generated kernel on the same device may follow at once: it tests those
 * words itself, and so its own writes are unconfirmed too. Any other job waits here.
 *
 * Only the device thread may call. */
#ifndef GEARS_DEVICE_OUTCOMES_H
#define GEARS_DEVICE_OUTCOMES_H

#include "device/queue/devices.h"

enum { MOST_ZEROINGS = 4 };

/* Bytes that an `out` may skip, and that are poisoned if the launch in `slot` fails. */
typedef struct Zeroing {
    unsigned slot;
    size_t use;
    Span span;
} Zeroing;

/* What a launch needs of the status buffer. It has a slot of its own if it has any in `slots`. */
typedef struct StatusPlan {
    uint64_t slots; /* see kernels/arguments.h */
    bool clears_slot;
    size_t zeroing_count;
    Zeroing zeroings[MOST_ZEROINGS];
} StatusPlan;

static inline unsigned own_slot(uint64_t slots) { return slots % GEARS_SLOT_COUNT; }
static inline bool status_plan_is_empty(const StatusPlan *plan) {
    return !plan->slots && !plan->zeroing_count;
}

/* False if the launch has to wait. It then returns to JOBS_TO_RUN when it may go on. */
bool outcomes_plan(Device *device, DeviceJob *job, bool tests_status, StatusPlan *plan);

/* Between these the plan stays true, because no failure is reported. */
void outcomes_hold(void);
void outcomes_resume(void);

/* Before the residency notes the launch's writes, once its kernel has been submitted. */
void outcomes_add(Device *device, DeviceJob *job, const StatusPlan *plan, Window *const windows[]);

/* If a fetch meets unconfirmed bytes, this gives true, and returns it to JOBS_TO_FETCH later. */
bool outcomes_delay_fetch(DeviceJob *job);

/* Settles where a data gear's unfilled bytes are valid, ahead of their launches' ends. The kernel stream must
 * be emptied between the two. */
void outcomes_read_all(Device *device);
void outcomes_resolve_unfilled(const Device *device, const Residency *residency);

/* Reads status words, and confirms or fails launches. Says whether anything happened. */
bool outcomes_advance(void);

bool outcomes_are_pending(void);

/* Whether a device has no free slot, so that no launch may be planned. */
bool outcomes_are_full(void);

#endif
