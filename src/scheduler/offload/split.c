/* Invariants: the call keeps its claims until every part has ended. In a split, each side writes its own
 * `times` and adds to `failure`, and whichever takes `sides_left` to zero then owns the whole. */
#include "scheduler/offload/split.h"

#include "base/memory.h"
#include "context/deps/footprints.h"
#include "scheduler/exec/iterate.h"
#include "scheduler/exec/loop_folds.h"
#include "scheduler/exec/run.h"
#include "scheduler/offload/offload.h"

#include <string.h>

enum { BATCHES = 64, FEWEST_INDICES = 4096, ALIGNED_INDICES = 64 };
#define BATCH_TIME 30e6

typedef struct Split {
    LoopPart host;
    Portion device;
    Call *call;
    Decision decision;
    size_t total;
    uint64_t part_start;
    double time_per_index; /* in the last batch */
    double times[SIDES];
    atomic_int sides_left;
    Failure *failure;
    bool device_has_failed;
} Split;

static size_t *extent_of(const Call *call) { return call_known_extra(call)->extent; }

/* The last dimension that has more than one index. A loop is cut across it. */
static int outermost(const size_t *extent) { return extent[2] > 1 ? 2 : extent[1] > 1; }

/* If the host and the device may round differently, a loop runs wholly on one of them. */
static bool can_be_cut(const Call *call) {
    const size_t *extent = extent_of(call);
    return call->gear->kernel->is_exact && extent[0] * extent[1] * extent[2] >= FEWEST_INDICES &&
           extent[outermost(extent)] >= BATCHES && !loop_folds_depend_on_order(call);
}

static bool keeps_to_own_element(const Call *call, unsigned index) {
    const size_t size = call->gear->data_parameters[index]->type.size, *extent = extent_of(call);
    return !outermost(extent) && !call_pitch(call, index).row &&
           footprints_ask(call, GEARS_ASK_ELEMENTWISE) >> index & 1 &&
           call->claims[index].bytes / size >= extent[0];
}

/* Parameters that overlap do no harm if they are the same elements. */
static bool is_safe_to_write(const Call *call, unsigned index) {
    const Claim *claim = &call->claims[index];
    for (unsigned at = 0; at < call->gear->data_count; at++) {
        const Claim *other = &call->claims[at];
        if (other->data != claim->data ||
            !bytes_overlap(claim->address, claim->bytes, other->address, other->bytes))
            continue;
        if (!keeps_to_own_element(call, at) || other->address != claim->address ||
            call->gear->data_parameters[at]->type.size != call->gear->data_parameters[index]->type.size)
            return false;
    }
    return true;
}

bool split_is_possible(const Call *call) {
    if (!call->has_extra || !call_known_extra(call)->iterates || !can_be_cut(call) ||
        outermost(extent_of(call)))
        return false;
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        const gears_mode mode = call->gear->data_parameters[index]->mode;
        if (mode_writes(mode) && !mode_reduces(mode) && !is_safe_to_write(call, index)) return false;
    }
    return true;
}

/* ---- What each side uses, if the device takes the first `count` of the outermost dimension ---- */

static void list_host_uses(const Call *call, size_t count, DeviceUse *uses) {
    offload_list_uses(call, uses);
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        if (!keeps_to_own_element(call, index)) continue;
        const size_t bytes = count * call->gear->data_parameters[index]->type.size;
        uses[index].range.offset += bytes;
        uses[index].range.bytes -= bytes;
    }
}

/* An `out` that is not cut holds what the host has written, which must survive. */
static void list_device_uses(const Call *call, size_t count, DeviceUse *uses) {
    const bool cuts = split_is_possible(call);
    offload_list_uses(call, uses);
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        DeviceUse *use = &uses[index];
        if (cuts && keeps_to_own_element(call, index)) {
            use->whole_bytes = use->range.bytes;
            use->range.bytes = count * call->gear->data_parameters[index]->type.size;
        } else if (use->mode == GEARS_OUT) {
            use->mode = GEARS_INOUT;
        }
    }
}

static size_t device_count(const Decision *decision) {
    return (size_t)(decision->placement.share * (double)decision->size) / ALIGNED_INDICES * ALIGNED_INDICES;
}

bool split_host_may_run(const Call *call, const Decision *decision) {
    DeviceUse uses[call->gear->data_count + 1];
    list_host_uses(call, device_count(decision), uses);
    return offload_host_may_use(uses, call->gear->data_count);
}

/* ---- The end ---- */

/* What the device could not do goes back to the active list, as a shorter loop. */
static void conclude(Thread *thread, Split *split) {
    Call *call = split->call;
    Failure *failure = split->failure;
    const bool falls_back = split->device_has_failed && !failure;
    if (falls_back) memcpy(extent_of(call), split->device.extent, sizeof split->device.extent);
    memory_free(split);
    if (falls_back)
        offload_fall_back(thread, call);
    else
        run_conclude(thread, call, failure);
}

static void end_side(Thread *thread, Split *split, Side side, Failure *failure) {
    split->times[side] = (double)(clock_nanoseconds() - split->decision.start);
    failure_add(&split->failure, failure);
    if (atomic_fetch_sub_explicit(&split->sides_left, 1, memory_order_acq_rel) != 1) return;
    if (split->decision.placement.route == ROUTE_BOTH && !split->failure && !split->device_has_failed)
        cost_model_note_split(&split->decision, split->times);
    conclude(thread, split);
}

static void on_device_done(Thread *thread, Portion *portion, Failure *failure, bool falls_back) {
    Split *split = CONTAINER_OF(portion, Split, device);
    split->device_has_failed = falls_back;
    end_side(thread, split, SIDE_GPU, failure);
}

static void launch_first(Split *split, size_t count, const Decision *decision) {
    const Call *call = split->call;
    DeviceUse uses[call->gear->data_count + 1];
    list_device_uses(call, count, uses);
    split->device = (Portion){.uses = uses, .done = on_device_done};
    memcpy(split->device.extent, extent_of(call), sizeof split->device.extent);
    split->device.extent[outermost(extent_of(call))] = count;
    offload_launch(split->call, decision, &split->device);
}

/* ---- On the host ---- */

static size_t indices_per_slice(const Split *split) {
    const size_t *extent = extent_of(split->call);
    return split->total / extent[outermost(extent)];
}

/* Runs at least `indices` of those that are left, and enough to keep every worker busy. */
static void run_batch(Thread *thread, Split *split, double indices) {
    const size_t end = split->host.first, line = indices_per_slice(split);
    const double fewest = (double)worker_count() * ALIGNED_INDICES;
    if (indices < fewest) indices = fewest;
    split->host.end = end;
    split->host.first = indices < (double)end ? (end - (size_t)indices) / line * line : 0;
    split->part_start = clock_nanoseconds();
    loop_run_part(thread, split->call, &split->host);
}

static Placement decide_rest(const Split *split, double time_per_index) {
    const gears_gear *gear = split->call->gear;
    const size_t left = split->host.first;
    DeviceUse uses[gear->data_count + 1];
    list_device_uses(split->call, left / indices_per_slice(split), uses);
    Query query = offload_query(split->call, uses);
    query.size = query.threads = left;
    const Placement placement =
        cost_model_decide_again(&split->decision, &query, time_per_index * (double)left);
    if (placement.prepares) offload_prepare(split->call);
    return placement;
}

/* One slow batch may be due to a page fault or preemption, so nothing is decided before the second. */
static void run_next_batch(Thread *thread, Split *split) {
    const size_t left = split->host.first;
    const double before = split->time_per_index, time = (double)(clock_nanoseconds() - split->part_start + 1);
    split->time_per_index = time / (double)(split->host.end - left);
    const double time_per_index =
        before > 0 && before < split->time_per_index ? before : split->time_per_index;
    const Placement placement =
        before > 0 ? decide_rest(split, time_per_index) : (Placement){.may_hand_over = true};
    const double least = (double)split->total / BATCHES,
                 timely = before > 0 ? BATCH_TIME / time_per_index : 0;
    if (placement.route == ROUTE_HOST) {
        run_batch(thread, split, !placement.may_hand_over ? (double)left : timely > least ? timely : least);
        return;
    }
    cost_model_end_on_host(&split->decision, 1 - (double)left / (double)split->total);
    launch_first(split, left / indices_per_slice(split), &(Decision){0});
}

static void on_host_done(Thread *thread, LoopPart *part, Failure *failure) {
    Split *split = CONTAINER_OF(part, Split, host);
    const bool is_alone = split->decision.placement.route == ROUTE_HOST;
    if (is_alone && part->first && !failure) {
        run_next_batch(thread, split);
        return;
    }
    cost_model_end_on_host(&split->decision, is_alone && !failure);
    end_side(thread, split, SIDE_CPU, failure);
}

void split_run(Thread *thread, Call *call, const Decision *decision) {
    const bool is_split = decision->placement.route == ROUTE_BOTH;
    const size_t total = decision->size;
    Split *split = memory_new(sizeof *split);
    *split = (Split){.host = {total, total, on_host_done},
                     .call = call,
                     .decision = *decision,
                     .total = total,
                     .sides_left = is_split ? 2 : 1};
    loop_announce(call);
    cost_model_begin_on_host(&split->decision);
    if (is_split) {
        split->host.first = device_count(decision);
        launch_first(split, split->host.first, decision);
        loop_run_part(thread, call, &split->host);
    } else {
        const bool may_hand_over = decision->placement.may_hand_over && can_be_cut(call);
        run_batch(thread, split, (double)total / (may_hand_over ? BATCHES : 1));
    }
}
