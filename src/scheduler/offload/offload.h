/* Passes calls to the device layer: to launch them there, or to fetch their data gears to the host first. */
#ifndef GEARS_OFFLOAD_H
#define GEARS_OFFLOAD_H

#include "scheduler/exec/cost_model.h"
#include "scheduler/state/thread.h"

/* One for each data parameter. */
void offload_list_uses(const Call *call, DeviceUse *uses);
bool offload_has_copies(const Call *call);

/* The cost model's query for a call with these uses. The caller sets its size. */
Query offload_query(const Call *call, const DeviceUse *uses);

/* device_prepare, for the form of the kernel that the call needs. */
void offload_prepare(const Call *call);

/* The first indices of a loop, for the device. The caller ends the loop's task, after `done`. */
typedef struct Portion Portion;
struct Portion {
    size_t extent[3];
    const DeviceUse *uses; /* copied at once */
    void (*done)(Thread *thread, Portion *portion, Failure *failure, bool falls_back);
};

/* Without a portion, the call's claims are released as soon as the kernel is queued, so that the next launch
 * can follow it at once; the task is finished when the kernel has run. */
void offload_launch(Call *call, const Decision *decision, Portion *portion);

/* Whether a kernel that may yet fail has written some of the call's data, so that poison may still come. */
bool offload_is_early(const Call *call);

/* Whether any of its data is poisoned, whatever its modes. */
bool offload_meets_poison(const Call *call);

/* The call returns to the active list once it is no longer early. Meanwhile it may fetch what it reads. */
void offload_await(Call *call, bool fetches);

/* Makes a call ready again, for the host, after the device has failed to start it. */
void offload_fall_back(Thread *thread, Call *call);

/* If the host may use these now, notes that it does and returns true. */
bool offload_host_may_use(const DeviceUse *uses, unsigned count);
bool offload_host_may_run(const Call *call);

/* Returns false if the host may run the call now. Otherwise it returns to the active list when it may. */
bool offload_fetches_first(Call *call);

/* The same, for the host to overwrite this part of one of its claims. */
bool offload_frees_first(Call *call, const Range *range);

#endif
