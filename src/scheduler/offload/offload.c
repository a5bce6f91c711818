#include "scheduler/offload/offload.h"

#include "base/memory.h"
#include "context/data/poison.h"
#include "context/deps/footprints.h"
#include "context/frame/reduce.h"
#include "device/device.h"
#include "scheduler/exec/fold_plan.h"
#include "scheduler/exec/run.h"
#include "scheduler/offload/admit.h"
#include "scheduler/offload/kernel_failure.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"

#include <string.h>

/* Past this, a copy for each work-item would leave a device too few of them. */
enum { MOST_COPIED_BYTES = 16 << 10 };

typedef struct Job {
    DeviceJob device;
    Call *call;
    Decision decision;
    Portion *portion;
    FetchCost fetch_cost; /* of a fetch */
    Failure *failure;     /* of the kernel, or of a __gpu(host) gear */
    bool is_issued, has_released, has_met_poison;
    DeviceUse uses[];
} Job;

static bool has_copies(const DeviceUse *use) {
    return use->range.data && data_flags(use->range.data) & DATA_HAS_COPIES;
}

void offload_list_uses(const Call *call, DeviceUse *uses) {
    uint64_t written = 0;
    bool has_asked = false;
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        const gears_parameter *parameter = call->gear->data_parameters[index];
        const Claim *claim = &call->claims[index];
        if (parameter->mode == GEARS_OUT && !has_asked) {
            written = footprints_ask(call, GEARS_ASK_WRITTEN);
            has_asked = true;
        }
        uses[index] = (DeviceUse){.mode = footprints_mode(call->gear, index, written),
                                  .pitch = call_pitch(call, index)};
        if (!parameter->is_passed) uses[index].range = range_of(claim->data, claim->address, claim->bytes);
    }
}

bool offload_has_copies(const Call *call) {
    if (!data_any_irregular()) return false;
    for (const Claim *claim = call->claims; claim < call->claims + call->gear->data_count; claim++)
        if (claim->data && data_flags(claim->data) & DATA_HAS_COPIES) return true;
    return false;
}

/* Whether a launch needs the form of its kernel that checks every subscript. */
static bool checks_all(const Call *call) {
    const gears_kernel *kernel = call->gear->kernel;
    if (!kernel || !kernel->has_provable_checks) return false;
    const size_t *extent = call->has_extra ? call_known_extra(call)->extent : NULL;
    return (!extent || (extent[0] && extent[1] && extent[2])) && !footprints_ask(call, GEARS_ASK_IN_BOUNDS);
}

void offload_prepare(const Call *call) { device_prepare(call->gear, checks_all(call)); }

Query offload_query(const Call *call, const DeviceUse *uses) {
    const gears_gear *gear = call->gear;
    Query query = {.device = device_forecast(gear, uses, gear->data_count),
                   .is_host_gear = gear->kernel->host};
    if (checks_all(call)) query.device.readiness = device_readiness(gear->kernel, true);
    for (const DeviceUse *use = uses; use < uses + gear->data_count; use++) {
        if (mode_reduces(use->mode)) continue;
        if (mode_reads(use->mode)) query.bytes_read += use_bytes(use);
        if (!mode_writes(use->mode)) continue;
        query.bytes_written += use_bytes(use);
        if (has_copies(use))
            query.bytes_written_away +=
                device_forecast(gear,
                                &(DeviceUse){.range = use->range, .mode = GEARS_IN, .pitch = use->pitch}, 1)
                    .bytes_down;
    }
    return query;
}

static Job *job_new(Call *call) {
    const unsigned count = call->gear->data_count;
    Job *job = memory_new(sizeof *job + count * sizeof(DeviceUse));
    job->call = call;
    job->device.traced = call;
    job->device.uses = job->uses;
    job->device.use_count = count;
    sleep_add_activity();
    return job;
}

static void job_end(Thread *thread, Job *job) {
    memory_free(job);
    active_drain(thread);
    sleep_end_activity(thread);
}

static Failure *device_failure(const Call *call, const char *error) {
    if (!error) return NULL;
    return failure_in_gear(GEARS_DEVICE_ERROR, call->site, call->gear->name, "%s", error);
}

/* ---- Fetching ---- */

static void on_fetched(DeviceJob *device, const char *error) {
    Job *job = CONTAINER_OF(device, Job, device);
    Thread *thread = thread_current();
    if (error) {
        run_conclude(thread, job->call, device_failure(job->call, error));
    } else {
        cost_model_end_fetch(&job->fetch_cost);
        call_make_ready(&thread->local, job->call);
    }
    job_end(thread, job);
}

static void start_fetch(Call *call, const DeviceUse *uses, bool is_provisional) {
    Job *job = job_new(call);
    job->device.is_provisional = is_provisional;
    for (size_t index = 0; index < job->device.use_count; index++)
        if (has_copies(&uses[index])) job->uses[index] = uses[index];
    job->fetch_cost = cost_model_begin_fetch(call->gear, job->uses, job->device.use_count);
    job->device.done = on_fetched;
    device_fetch(&job->device);
}

/* An `out` invalidates the device's copy, which an overlapping parameter may still need; so it comes last. */
bool offload_host_may_use(const DeviceUse *uses, unsigned count) {
    for (int pass = 0; pass < 2; pass++)
        for (const DeviceUse *use = uses; use < uses + count; use++)
            if (has_copies(use) && mode_reads(use->mode) != pass && !device_host_may_use(use)) return false;
    return true;
}

bool offload_host_may_run(const Call *call) {
    if (!offload_has_copies(call)) return true;
    DeviceUse uses[call->gear->data_count];
    offload_list_uses(call, uses);
    return offload_host_may_use(uses, call->gear->data_count);
}

bool offload_fetches_first(Call *call) {
    if (!offload_has_copies(call)) return false;
    const unsigned count = call->gear->data_count;
    DeviceUse uses[count];
    offload_list_uses(call, uses);
    if (offload_host_may_use(uses, count)) return false;
    start_fetch(call, uses, false);
    return true;
}

bool offload_frees_first(Call *call, const Range *range) {
    DeviceUse uses[call->gear->data_count];
    memset(uses, 0, sizeof uses);
    uses[0] = (DeviceUse){.range = *range, .mode = GEARS_OUT};
    if (offload_host_may_use(uses, 1)) return false;
    start_fetch(call, uses, false);
    return true;
}

bool offload_is_early(const Call *call) {
    if (!device_has_unconfirmed() || !offload_has_copies(call)) return false;
    DeviceUse uses[call->gear->data_count];
    offload_list_uses(call, uses);
    for (const DeviceUse *use = uses; use < uses + call->gear->data_count; use++)
        if (has_copies(use) && device_is_unconfirmed(use)) return true;
    return false;
}

/* A provisional fetch of an `out` does nothing but wait. */
void offload_await(Call *call, bool fetches) {
    DeviceUse uses[call->gear->data_count];
    offload_list_uses(call, uses);
    for (unsigned index = 0; !fetches && index < call->gear->data_count; index++)
        uses[index].mode = GEARS_OUT;
    start_fetch(call, uses, true);
}

/* ---- Kernels that fail ---- */

bool offload_meets_poison(const Call *call) {
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        const Claim *claim = &call->claims[index];
        if (!claim->data) continue;
        const Range range = range_of(claim->data, claim->address, claim->bytes);
        Failure *poison = poison_find_block(&range, call_pitch(call, index), GEARS_IN);
        failure_release(poison);
        if (poison) return true;
    }
    return false;
}

static bool meets_poison(DeviceJob *device) {
    Job *job = CONTAINER_OF(device, Job, device);
    job->has_met_poison = offload_meets_poison(job->call);
    return job->has_met_poison;
}

static void on_kernel_failed(DeviceJob *device, const uint64_t *record) {
    Job *job = CONTAINER_OF(device, Job, device);
    job->failure = kernel_failure(job->call, record);
}

static void on_kernel_cancelled(DeviceJob *device, const DeviceJob *cause) {
    Job *job = CONTAINER_OF(device, Job, device);
    if (job->failure) return;
    Failure *earlier = CONTAINER_OF(cause, const Job, device)->failure;
    job->failure = failure_of_cancelled(job->call->site, device->gear->name, failure_retain(earlier));
}

/* A call that still has its claims is poisoned as it releases them. */
static void poison_output(DeviceJob *device, const Range *range, gears_mode mode) {
    const Job *job = CONTAINER_OF(device, Job, device);
    if (job->has_released) poison_add(range, mode, job->failure);
}

static const DeviceFailureHooks failure_hooks = {.meets_poison = meets_poison,
                                                 .fail = on_kernel_failed,
                                                 .cancel = on_kernel_cancelled,
                                                 .poison = poison_output};

/* ---- Launching ---- */

/* The device layer knows nothing of an empty data gear, which can be poisoned all the same. */
static bool may_poison_empty_data(const Job *job) {
    for (size_t index = 0; job->device.is_unconfirmed && index < job->device.use_count; index++) {
        const DeviceUse *use = &job->uses[index];
        if (use->range.data && !use->range.bytes && mode_writes(use->mode)) return true;
    }
    return false;
}

/* A reduction is folded on the host, so its claim lasts until the result is back. */
static void on_issued(DeviceJob *device) {
    Job *job = CONTAINER_OF(device, Job, device);
    job->is_issued = true;
    if (job->portion || job->decision.placement.is_probe || device->copied_folds ||
        may_poison_empty_data(job) || profile_traits(profile_of(device->gear)) & PROFILE_REDUCES)
        return;
    Thread *thread = thread_current();
    job->has_released = true;
    run_release_claims(thread, job->call, NULL);
    admit_followers(thread);
    active_drain(thread);
}

static const Reducer *reducer_at(const Call *call, size_t index) {
    const Reducer *reducer = profile_of(call->gear)->reducers;
    while (reducer->index != index) reducer++;
    return reducer;
}

static void fold_result(const Call *call, size_t index, const DeviceUse *use) {
    const Claim *claim = &call->claims[index];
    const Block part = {(uintptr_t)claim->address + use->lead, use->range.bytes, use->pitch};
    reducer_fold_block(reducer_at(call, index), (gears_view){claim->data->memory, claim->data->bytes}, &part,
                       use->reduction);
}

static void finish_uses(Local *local, Job *job, Failure *failure, bool has_result) {
    for (size_t index = 0; index < job->device.use_count; index++) {
        const DeviceUse *use = &job->uses[index];
        if (use->reduction && has_result) fold_result(job->call, index, use);
        reducer_copy_free(use->reduction);
        if (!use->range.data) continue;
        if (!has_result && failure && job->has_released && mode_writes(use->mode))
            poison_add_block(&use->range, use->pitch, use->mode, failure);
        data_drop(local, use->range.data);
    }
}

static bool may_fall_back(const Job *job) {
    return !job->is_issued && !job->failure && !job->device.has_changed_data &&
           call_place(job->call) == GEARS_ANY && !(job->call->gear->traits & GEARS_GEAR_DRIVES_DEVICE);
}

void offload_fall_back(Thread *thread, Call *call) {
    call->flags |= CALL_STAYS_ON_HOST;
    call_make_ready(&thread->local, call);
}

static void on_launch_done(DeviceJob *device, const char *error) {
    Job *job = CONTAINER_OF(device, Job, device);
    Thread *thread = thread_current();
    Call *call = job->call;
    if (!job->portion) OBSERVE(launch_end, (call));
    const bool has_run = !error && !job->has_met_poison;
    cost_model_end_launch(&job->decision, has_run && !job->failure, device->nanoseconds);
    const bool falls_back = error && may_fall_back(job);
    Failure *failure = job->failure ? job->failure : device_failure(call, falls_back ? NULL : error);
    finish_uses(&thread->local, job, failure, has_run);
    if (has_run && !(failure && failure->cause)) OBSERVE(kernel_ran, (call->gear, device->nanoseconds));
    if (job->portion) {
        job->portion->done(thread, job->portion, failure, falls_back);
    } else if (job->has_met_poison) {
        call_make_ready(&thread->local, call);
    } else if (falls_back) {
        offload_fall_back(thread, call);
    } else {
        if (!job->has_released) run_release_claims(thread, call, failure);
        run_finish_call(thread, call, failure);
    }
    job_end(thread, job);
}

/* The call keeps its claims, so the frame's holds are not closed. */
static const char *run_host_gear(DeviceJob *device) {
    Job *job = CONTAINER_OF(device, Job, device);
    Thread *thread = thread_current();
    const gears_gear *host = device->gear->kernel->host;
    Hold holds[device->use_count + 1];
    gears_view views[device->use_count + 1];
    Run run;
    run_enter_call(thread, &run, job->call, holds, views);
    run.state.is_leaf = true;
    host->stub(&(gears_context){host, views, device->values});
    frame_end_made(&thread->local, &run.frame, NULL);
    run_leave(thread, &run);
    failure_release(job->failure);
    job->failure = run.frame.failure;
    return job->failure ? job->failure->reason : NULL;
}

/* Makes a reducer of each use that the indices fold into private copies of. */
static void infer_reducers(Job *job) {
    const gears_gear *gear = job->call->gear;
    if (!gear->loop || !gear->kernel || gear->kernel->entry || gear->kernel->host) return;
    FoldPlan plan;
    fold_plan_make(&plan, job->call, MOST_COPIED_BYTES);
    job->device.copied_folds = plan.copied;
    job->device.atomic_folds = plan.atomic;
    job->device.is_serial = plan.is_serial;
    for (uint64_t left = plan.copied; left; left &= left - 1) {
        const int index = __builtin_ctzll(left);
        const gears_view whole = plan.wholes[index], part = plan.parts[index];
        job->uses[index] =
            (DeviceUse){.range = range_of(job->call->claims[index].data, part.address, part.bytes),
                        .mode = GEARS_REDUCE_ADD,
                        .whole_bytes = part.bytes < whole.bytes ? whole.bytes : 0,
                        .lead = (size_t)((char *)part.address - (char *)whole.address)};
    }
}

static void describe_launch(Job *job) {
    Call *call = job->call;
    const Portion *portion = job->portion;
    DeviceJob *device = &job->device;
    *device = (DeviceJob){.gear = call->gear,
                          .values = call_values(call),
                          .extent = {1, 1, 1},
                          .uses = job->uses,
                          .use_count = call->gear->data_count,
                          .run_host_gear = run_host_gear,
                          .traced = call,
                          .issued = on_issued,
                          .done = on_launch_done,
                          .failures = &failure_hooks,
                          .is_early = job->decision.is_early,
                          .is_timed = job->decision.placement.is_timed || run_is_observed()};
    if (call->has_extra)
        memcpy(device->extent, portion ? portion->extent : call_known_extra(call)->extent,
               sizeof device->extent);
    if (portion)
        memcpy(job->uses, portion->uses, device->use_count * sizeof *job->uses);
    else
        offload_list_uses(call, job->uses);
    infer_reducers(job);
    const gears_kernel *kernel = call->gear->kernel;
    device->checks_all = checks_all(call);
    if (device->extent[0] > DEVICE_SLICE_GRANULE)
        device->elementwise = footprints_ask(call, GEARS_ASK_ELEMENTWISE);
    device->is_narrow =
        kernel && kernel->width && kernel->wide_parameters & ~footprints_ask(call, GEARS_ASK_ROWS);
    if (kernel && (device->checks_all || kernel->has_other_checks))
        device->record_words = kernel->record_words;
}

static void launch(Job *job) {
    Call *call = job->call;
    DeviceJob *device = &job->device;
    bool has_memory = true;
    for (size_t index = 0; index < device->use_count; index++) {
        DeviceUse *use = &job->uses[index];
        if (!use->range.data) continue;
        data_retain(use->range.data);
        if (!mode_reduces(use->mode)) continue;
        use->reduction = reducer_copy_new(reducer_at(call, index), use->range.bytes);
        has_memory &= use->reduction != NULL;
    }
    cost_model_begin_launch(&job->decision, job->uses, device->use_count);
    if (has_memory)
        device_launch(device);
    else
        on_launch_done(device, "cannot allocate the result of a reduction");
}

static void on_reducers_fetched(DeviceJob *device, const char *error) {
    Job *job = CONTAINER_OF(device, Job, device);
    if (!error) {
        describe_launch(job);
        launch(job);
        return;
    }
    OBSERVE(launch_end, (job->call));
    cost_model_cancel(&job->decision);
    on_fetched(device, error);
}

/* Whether the host cannot fold into a reducer yet. Poison may come to any of its claim, of which an inferred
 * reducer may use only a part. */
static bool awaits_reducer(Job *job, size_t index) {
    DeviceUse *use = &job->uses[index];
    if (!mode_reduces(use->mode) || !has_copies(use)) return false;
    const Claim *claim = &job->call->claims[index];
    const DeviceUse claimed = {.range = range_of(claim->data, claim->address, claim->bytes),
                               .pitch = use->pitch};
    if (!job->decision.is_early || !device_is_unconfirmed(&claimed)) return !device_host_may_use(use);
    use->range = claimed.range;
    return true;
}

/* Returns false if there is no such reducer. Otherwise the job has become their fetch. */
static bool fetches_reducers(Job *job) {
    const size_t count = job->device.use_count;
    uint64_t awaited = 0;
    for (size_t index = 0; index < count; index++) awaited |= (uint64_t)awaits_reducer(job, index) << index;
    if (!awaited) return false;
    for (size_t index = 0; index < count; index++)
        if (!(awaited >> index & 1)) job->uses[index].range = (Range){0};
    job->device =
        (DeviceJob){.uses = job->uses, .use_count = count, .traced = job->call, .done = on_reducers_fetched};
    device_fetch(&job->device);
    return true;
}

/* A portion's reducers are already on the host, which runs the rest of its loop. */
void offload_launch(Call *call, const Decision *decision, Portion *portion) {
    if (!portion) OBSERVE(launch_begin, (call));
    Job *job = job_new(call);
    job->decision = *decision;
    job->portion = portion;
    describe_launch(job);
    if (portion || !fetches_reducers(job)) launch(job);
}
