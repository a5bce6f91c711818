#include "scheduler/offload/admit.h"

#include "context/data/poison.h"
#include "context/deps/commute.h"
#include "context/deps/conflicts.h"
#include "context/deps/footprints.h"
#include "context/task/rank_hooks.h"
#include "scheduler/exec/fold_plan.h"
#include "scheduler/exec/run.h"
#include "scheduler/offload/offload.h"
#include "scheduler/offload/placement.h"
#include "scheduler/pool/serial.h"

#include <string.h>

static bool is_used(const Call *call, unsigned index) {
    return call->claims[index].data && !call->gear->data_parameters[index]->is_passed;
}

static Range range_at(const Call *call, unsigned index) {
    const Claim *claim = &call->claims[index];
    return range_of(claim->data, claim->address, claim->bytes);
}

/* An `out` replaces what a failed task left, and an on_failure handler that writes is taken to repair it. */
static void clear_poison(const Call *call) {
    const CallExtra *extra = call_extra(call);
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        const gears_mode mode = call->gear->data_parameters[index]->mode;
        const bool repairs = (mode == GEARS_INOUT || mode == GEARS_COMMUTE) && extra && extra->may_repair;
        if (!is_used(call, index) || !(mode == GEARS_OUT || repairs)) continue;
        const Range range = range_at(call, index);
        poison_remove_block(&range, call_pitch(call, index));
    }
}

/* An `out` that may skip elements finds zeros in place of poison. Returns false if the call has to wait for a
 * device first, and is admitted again then. */
static bool zero_poison(Call *call) {
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        if (!is_used(call, index) || call->gear->data_parameters[index]->mode != GEARS_OUT) continue;
        const Range span = range_at(call, index);
        if (!poison_first_part(&span).data || footprints_ask(call, GEARS_ASK_WRITTEN) & mask_bit(index))
            continue;
        const Block block = {span.offset, span.bytes, call_pitch(call, index)};
        BLOCK_EACH_RUN(run, &block) {
            const Range range = {span.data, run.first, run.end - run.first};
            for (Range part; (part = poison_first_part(&range)).data; poison_remove(&part)) {
                if (offload_frees_first(call, &part)) return false;
                memset(data_memory(part.data) + part.offset, 0, part.bytes);
            }
        }
    }
    return true;
}

static void describe(const Call *call, bool is_on_host, gears_step_argument *arguments) {
    const Claim *claim = call->claims;
    for (unsigned index = 0; index < call->gear->parameter_count; index++) {
        const gears_parameter *parameter = &call->gear->parameters[index];
        gears_step_argument *argument = &arguments[index];
        const gears_mode mode = parameter->mode < GEARS_REDUCE_CUSTOM ? parameter->mode : GEARS_REDUCE_CUSTOM;
        *argument =
            (gears_step_argument){parameter->name, mode, parameter->is_passed, 1, parameter->type.size, NULL};
        if (parameter->mode == GEARS_VALUE)
            argument->address = (const char *)call_values(call) + parameter->offset;
        if (parameter->mode < GEARS_IN) continue;
        argument->bytes = claim->bytes;
        argument->count = parameter->type.size ? claim->bytes / parameter->type.size : 0;
        if (call_pitch(call, (unsigned)(claim - call->claims)).row && parameter->type.size)
            argument->count = divide_up(claim->bytes, parameter->type.size);
        if (is_on_host && !parameter->is_passed && mode_reads(parameter->mode) &&
            !mode_reduces(parameter->mode))
            argument->address = claim->address;
        claim++;
    }
}

static Failure *run_meta(Thread *thread, const Call *call, bool is_on_host) {
    const gears_gear *meta = runtime.meta, *gear = call->gear;
    if (!meta || gear->traits & GEAR_IS_INTERNAL) return NULL;
    gears_step_argument arguments[gear->parameter_count + 1];
    describe(call, is_on_host, arguments);
    const gears_step *step =
        &(gears_step){gear->name, call->site->file, call->site->line, gear->parameter_count, arguments};
    Run run;
    run_enter(thread, &run, meta, call->site, (const void *)&step);
    run.state.is_leaf = true;
    run.may_start = false;
    run.profile = profile_of(meta);
    run_gear(&run, run.profile, profile_traits(run.profile));
    frame_close_holds(&thread->local, &run.frame, NULL);
    run_leave(thread, &run);
    return run.frame.failure;
}

static bool may_round(const gears_gear *gear) {
    for (unsigned index = 0; index < gear->data_count; index++)
        if (gear->data_parameters[index]->type.kind == GEARS_KIND_FLOATING) return true;
    return gear->kernel->needs & (GEARS_KERNEL_FLOAT | GEARS_KERNEL_DOUBLE);
}

/* Unlike a hand-written kernel or a host gear. */
static bool runs_own_body(const Call *call) {
    const gears_kernel *kernel = call->gear->kernel;
    return !kernel || !(kernel->entry || kernel->host) || placement_needs_host(call);
}

static Failure *cause_to_cancel(Call *call) {
    CallExtra *extra = call_extra(call);
    if (extra && extra->failure) return failure_retain(extra->failure);
    if (call->gear->traits & GEARS_GEAR_DRIVES_DEVICE && !placement_needs_device(call) &&
        !place_names_rank(call_place(call)))
        return failure_in_gear(GEARS_MISUSE, call->site, call->gear->name,
                               "a __gpu(host) gear has no CPU form, so its place must be "
                               "GEARS_GPU or GEARS_ANY");
    if (extra && !float_mode_rounds_to_nearest(extra->float_mode) && placement_needs_device(call) &&
        may_round(call->gear))
        return failure_in_gear(GEARS_DEVICE_ERROR, call->site, call->gear->name,
                               "a device rounds to nearest, but it was started in another "
                               "rounding mode");
    if (data_any_irregular() && (!extra || extra->role == ROLE_ORDINARY)) {
        Failure *poison = poison_find_in_call(call);
        if (poison) return failure_of_cancelled(call->site, call->gear->name, poison);
    }
    const bool loops_here =
        extra && extra->iterates && extra->role != ROLE_SKIPPED && !place_names_rank(extra->place);
    if (!loops_here) return NULL;
    Failure *refusal = runs_own_body(call) ? fold_plan_refusal(call) : NULL;
    return refusal ? refusal : conflicts_find(call);
}

/* For a call that is not cancelled. */
static bool admit_as_placed(Thread *thread, Call *call, Decision *decision) {
    const bool is_on_host = decision->placement.route == ROUTE_HOST;
    const bool may_meet_poison = data_any_irregular() && !decision->is_early;
    if ((may_meet_poison && !zero_poison(call)) ||
        (is_on_host && !decision->is_on_host_already && offload_fetches_first(call))) {
        cost_model_cancel(decision);
        return false;
    }
    const bool departs = place_names_rank(call_place(call));
    Failure *failure =
        departs || call->flags & CALL_STAYS_ON_HOST ? NULL : run_meta(thread, call, is_on_host);
    if (failure) {
        cost_model_cancel(decision);
        run_conclude(thread, call, failure);
        return false;
    }
    if (may_meet_poison) clear_poison(call);
    if (!departs) return placement_start(thread, call, decision);
    rank_hooks->depart(call);
    return false;
}

static bool ends_without_running(Thread *thread, Call *call) {
    const CallExtra *extra = call_extra(call);
    Failure *failure = cause_to_cancel(call);
    if (!failure && !(extra && extra->role == ROLE_SKIPPED)) return false;
    run_conclude(thread, call, failure);
    return true;
}

/* Only a launch can be cancelled after it has begun. A handler never is, and a meta gear must not see it. Nor
 * may it clear poison, since more may come as it does. */
static bool may_start_early(const Call *call, const Decision *decision) {
    return decision->placement.route == ROUTE_DEVICE && !runtime.meta &&
           (!call->has_extra || call_known_extra(call)->role == ROLE_ORDINARY) && !offload_meets_poison(call);
}

bool admit(Thread *thread, Call *call) {
    if (call->flags & CALL_NEEDS_TURNS && !commute_take_turns(&thread->local, call)) return false;
    OBSERVE(call_ready, (call));
    const bool is_early = offload_is_early(call);
    if (ends_without_running(thread, call)) return false;
    Decision decision = placement_choose(call);
    decision.is_early = is_early;
    if (!is_early || may_start_early(call, &decision)) return admit_as_placed(thread, call, &decision);
    cost_model_cancel(&decision);
    offload_await(call, decision.placement.route == ROUTE_HOST);
    return false;
}

/* Returns false if the call is left for a worker. */
static bool follows_to_device(Thread *thread, Call *call) {
    if (!placement_leans_to_device(call) || (call->has_extra && call_known_extra(call)->priority))
        return false;
    const bool is_early = offload_is_early(call);
    if (ends_without_running(thread, call)) return true;
    Decision decision = placement_choose(call);
    decision.is_early = is_early;
    if (is_early ? may_start_early(call, &decision) : decision.placement.route == ROUTE_DEVICE)
        return !admit_as_placed(thread, call, &decision);
    cost_model_cancel(&decision);
    return false;
}

/* A worker would only start the fetch, which would often wake a second worker for a serial chain. */
static bool starts_fetch(Thread *thread, Call *call) {
    if (!placement_needs_host(call) || serial_is_on() || !offload_has_copies(call)) return false;
    const bool is_early = offload_is_early(call);
    if (ends_without_running(thread, call)) return true;
    if (!is_early) return offload_fetches_first(call);
    offload_await(call, true);
    return true;
}

void admit_followers(Thread *thread) {
    if (runtime.meta) return;
    Call *rest = thread->local.ready;
    thread->local.ready = NULL;
    for (Call *call; (call = rest);) {
        rest = call->next;
        if (call->flags & CALL_NEEDS_TURNS ||
            (!follows_to_device(thread, call) && !starts_fetch(thread, call)))
            call_make_ready(&thread->local, call);
    }
}
