#include "scheduler/offload/placement.h"

#include "base/memory.h"
#include "debug/loop_check.h"
#include "scheduler/offload/offload.h"
#include "scheduler/offload/split.h"
#include "scheduler/pool/serial.h"
#include "scheduler/state/profile.h"

/* A loop with more work than this always gets a query, whatever its last one of this size took. */
#define SKIPPED_TICKS_PER_WORKER (400 * TICKS_PER_MICROSECOND)

bool placement_needs_device(const Call *call) {
    const gears_place place = call_place(call);
    if (gear_places_loops(call->gear)) return false;
    return place == GEARS_GPU || (place == GEARS_ANY && call->gear->traits & GEARS_GEAR_DRIVES_DEVICE);
}

bool placement_needs_host(const Call *call) {
    const gears_place place = call_place(call);
    if (gear_places_loops(call->gear)) return true;
    return place == GEARS_ANY ? !call->gear->kernel : place != GEARS_GPU;
}

static bool iterates(const Call *call) { return call->has_extra && call_known_extra(call)->iterates; }

static size_t size_of(const Call *call) {
    if (iterates(call)) {
        const size_t *extent = call_known_extra(call)->extent;
        return extent[0] * extent[1] * extent[2];
    }
    size_t bytes = 1;
    for (unsigned index = 0; index < call->gear->data_count; index++) bytes += call->claims[index].bytes;
    return bytes;
}

/* A gear with one index gains nothing from a device, unless its data is there. */
static bool has_choice(const Call *call) {
    const gears_kernel *kernel = call->gear->kernel;
    return kernel && !gear_places_loops(call->gear) && call_place(call) == GEARS_ANY &&
           !(call->flags & CALL_STAYS_ON_HOST) && !serial_is_on() &&
           (kernel->host || iterates(call) || offload_has_copies(call));
}

bool placement_leans_to_device(const Call *call) {
    return has_choice(call) && !(call->flags & CALL_IS_PLACED) &&
           cost_model_prefers_device(call->gear, size_of(call));
}

static bool skips_query(const Call *call, size_t size) {
    static _Thread_local uint32_t sequence __attribute__((tls_model("initial-exec")));
    sequence += UINT32_C(2654435769); /* the golden ratio, so as to match no periodic pattern of calls */
    if (!cost_model_skips(call->gear, size, sequence)) return false;
    const float ticks = atomic_load_explicit(&profile_of(call->gear)->ticks_per_index, memory_order_relaxed);
    return ticks * (float)size < (float)(SKIPPED_TICKS_PER_WORKER * (uint64_t)worker_count()) &&
           offload_host_may_run(call);
}

static NEVER_INLINE Decision decide(const Call *call, size_t size) {
    const gears_gear *gear = call->gear;
    DeviceUse uses[gear->data_count + 1];
    offload_list_uses(call, uses);
    Query query = offload_query(call, uses);
    query.size = size;
    query.threads = gear->kernel->host ? size / sizeof(int) : iterates(call) ? size : 1;
    query.can_split = split_is_possible(call);
    query.is_settled = call->flags & CALL_IS_PLACED;
    const Decision decision = cost_model_decide(gear, &query);
    if (decision.placement.prepares) offload_prepare(call);
    if (decision.placement.awaits_build) cost_model_waive_fetch(uses, gear->data_count);
    return decision;
}

/* Only the CPU form of a translated gear records what its indices touch. */
static bool is_checked_on_host(const Call *call) {
    const gears_kernel *kernel = call->gear->kernel;
    return serial_is_on() && kernel && !kernel->entry && !kernel->host && loop_check_is_needed(call);
}

Decision placement_choose(Call *call) {
    if (placement_needs_device(call) && !is_checked_on_host(call))
        return (Decision){.placement.route = ROUTE_DEVICE};
    const size_t size = has_choice(call) ? size_of(call) : 0;
    if (!size) return (Decision){0};
    if (!(call->flags & CALL_IS_PLACED) && skips_query(call, size))
        return (Decision){.is_on_host_already = true};
    Decision decision = decide(call, size);
    if (decision.placement.route == ROUTE_BOTH && !split_host_may_run(call, &decision)) {
        cost_model_cancel(&decision);
        decision = (Decision){0};
    }
    if (decision.placement.route == ROUTE_HOST) call->flags |= CALL_IS_PLACED;
    return decision;
}

static void on_task_finished(Local *local, Task *task) {
    (void)local;
    cost_model_end_on_host(task->subject, task->failure ? 0 : 1);
    memory_free(task->subject);
}

/* A CPU form may be a chain of gears with many tasks, so it is timed until its task is finished. */
static void time_task(Local *local, Call *call, const Decision *decision) {
    Decision *kept = memory_new(sizeof *kept);
    *kept = *decision;
    call_interpose(local, call, on_task_finished, kept);
    cost_model_begin_on_host(kept);
}

bool placement_start(Thread *thread, Call *call, Decision *decision) {
    if (decision->placement.route == ROUTE_DEVICE) {
        offload_launch(call, decision, NULL);
        return false;
    }
    if (!decision->gear) return true;
    if (iterates(call)) {
        split_run(thread, call, decision);
        return false;
    }
    time_task(&thread->local, call, decision);
    return true;
}
