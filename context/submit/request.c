#include "context/submit/request.h"

#include "base/memory.h"
#include "context/frame/refusal.h"
#include "context/frame/stores.h"
#include "context/submit/closure.h"
#include "context/submit/named.h"
#include "context/submit/task_names.h"
#include "context/task/rank_hooks.h"

#include <string.h>

static void *no_profile;
const gears_gear gears_no_gear = {.name = "(none)", .profile = &no_profile};

static Failure *check_extents(const gears_gear *gear, const gears_site *site, const size_t extent[3]) {
    if (!gear->row_stub)
        return failure_new(GEARS_MISUSE, site,
                           "gear %s has a goto, or a par goto and no gears_index, so it cannot iterate",
                           gear->name);
    size_t total = 1;
    bool overflows = false;
    for (int dimension = 0; dimension < 3; dimension++) {
        if (extent[dimension] > PTRDIFF_MAX)
            return failure_new(GEARS_MISUSE, site, "iterate of %s: the size %td is negative", gear->name,
                               (ptrdiff_t)extent[dimension]);
        overflows |= __builtin_mul_overflow(total, extent[dimension], &total);
    }
    if (overflows && extent[2])
        return failure_new(GEARS_MISUSE, site, "iterate of %s: the number of indices overflows", gear->name);
    return NULL;
}

static const char *why_no_kernel(const gears_gear *gear) {
    for (unsigned index = 0; index < gear->data_count; index++)
        if (gear->data_parameters[index]->mode >= GEARS_REDUCE_CUSTOM)
            return "has a reduce(combine, identity)";
    return "is not a __gpu gear";
}

static Failure *check_clauses(const gears_gear *gear, const gears_site *site, const gears_clauses *clauses) {
    const gears_place place = place_within_rank(clauses->place);
    if (place < GEARS_ANY || (place > GEARS_BLOCKING && place < PLACE_FIRST_WORKER))
        return failure_new(GEARS_MISUSE, site, "on(%d) for %s is not a place", place, gear->name);
    if (place == GEARS_GPU && !gear->kernel)
        return failure_new(GEARS_MISUSE, site, "gear %s %s, so it cannot run on(GEARS_GPU)", gear->name,
                           why_no_kernel(gear));
    for (size_t index = 0; index < clauses->after_count; index++)
        if (!task_name_is_valid(clauses->after[index]))
            return failure_new(GEARS_MISUSE, site, "after() for %s: value %zu does not name a task",
                               gear->name, index + 1);
    return clauses->iterates ? check_extents(gear, site, clauses->extent) : NULL;
}

static uint32_t apply_clauses(Local *local, Call *call, const gears_clauses *clauses) {
    CallExtra *extra = call_extra(call);
    extra->iterates = clauses->iterates;
    if (clauses->iterates) memcpy(extra->extent, clauses->extent, sizeof extra->extent);
    extra->place =
        place_names_rank(clauses->place) ? rank_hooks->settle_place(clauses->place) : clauses->place;
    extra->priority = clauses->priority;
    uint32_t waiting = 0;
    for (size_t index = 0; index < clauses->after_count; index++)
        waiting += task_wait_after(local, call, clauses->after[index]);
    return waiting;
}

static Failure *check(Local *local, const gears_request *request, const gears_gear *gear, unsigned given,
                      Access *accesses) {
    const gears_site *site = request->site;
    const gears_continuation *next = request->continuation;
    if (UNLIKELY(gear == &gears_no_gear))
        return failure_new(GEARS_MISUSE, site, "the target of the goto holds no code gear");
    Failure *failure = request->clauses ? check_clauses(gear, site, request->clauses) : NULL;
    if (!failure && request->clauses && place_names_rank(request->clauses->place))
        failure = rank_hooks ? rank_hooks->check_call(request, gear)
                             : failure_new(GEARS_MISUSE, site, "on(%d) for %s is not a place",
                                           request->clauses->place, gear->name);
    if (!failure) failure = accesses_resolve(local, gear, site, request->arguments, 0, given, accesses);
    if (!failure && UNLIKELY(gear->continuation_count))
        failure = closures_check(local, gear, site, request->values, 0,
                                 next ? next->open_count : gear->parameter_count);
    if (UNLIKELY(failure)) return failure;
    return next ? closure_complete_accesses(local->frame, closure_of(next), site, accesses)
                : accesses_merge(gear, site, accesses, gear->data_count);
}

static void copy_values(const gears_request *request, Call *call) {
    const gears_continuation *next = request->continuation;
    size_t bytes = call->gear->values_size;
    if (UNLIKELY(next)) {
        memcpy(call_values(call), next->values, bytes);
        bytes = gear_values_before(call->gear, next->open_count);
    }
    if (bytes) memcpy(call_values(call), request->values, bytes);
}

/* Generated code gives clauses to a request that may have links. */
static void link_values(Local *local, const gears_request *request, Call *call) {
    const gears_continuation *next = request->continuation;
    const bool is_copied = next && links_exist();
    if (is_copied)
        links_copy(local, (uintptr_t)call_values(call), (uintptr_t)next->values, call->gear->values_size);
    if (stores_link_values(local, request->leases, call_values(call)) || is_copied)
        call->flags |= CALL_HAS_LINKS;
}

static bool supplies_pending(const Access *accesses, unsigned count) {
    for (const Access *access = accesses; access < accesses + count; access++)
        if (access->mode == GEARS_OUT && access->resolved.data &&
            data_flags(access->resolved.data) & DATA_PENDING)
            return true;
    return false;
}

/* A goto's commute claim becomes inout where it can. If it ran before the task's children, it could hold a
 * turn that they need while it joins them. Also, event_skip_forwarders can skip an ordinary claim, which
 * keeps an endless chain small. */
static void drop_needless_turns(const Frame *frame, Access *accesses, unsigned count) {
    for (Access *access = accesses; access < accesses + count; access++) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all are filled
        if (LIKELY(access->mode != GEARS_COMMUTE)) continue;
        const bool is_alone =
            access->resolved.source && scope_is_empty(&hold_leader(access->resolved.source)->scope);
        if (is_alone || (frame->children && !supplies_pending(accesses, count))) access->mode = GEARS_INOUT;
    }
}

/* A device only rounds to nearest. */
static void keep_rounding(const Call *call) {
    CallExtra *extra = call_known_extra(call);
    if (extra->place == GEARS_ANY && !float_mode_rounds_to_nearest(extra->float_mode) &&
        !(call->gear->traits & GEARS_GEAR_DRIVES_DEVICE))
        extra->place = GEARS_CPU;
}

static bool commutes(const gears_gear *gear) {
    for (unsigned index = 0; index < gear->data_count; index++)
        if (gear->data_parameters[index]->mode == GEARS_COMMUTE) return true;
    return false;
}

/* A task with on_failure keeps to program order among commute tasks, so that its failure cancels no earlier
 * one, and its handler repairs the data before a later one runs. If an earlier one may be waiting for it, it
 * still commutes, unless the handler has a commute parameter too. */
static bool keeps_order_for_handler(const gears_clauses *clauses) {
    const gears_gear *handler = clauses && clauses->on_failure ? request_gear(clauses->on_failure) : NULL;
    return handler && (!claims_may_await_later_tasks() || commutes(handler));
}

static void drop_turns(Access *accesses, unsigned count) {
    for (Access *access = accesses; access < accesses + count; access++)
        if (access->mode == GEARS_COMMUTE) access->mode = GEARS_INOUT;
}

static bool can_move(const Access *accesses, unsigned count, const Access *access) {
    const Hold *source = access->resolved.source;
    if (!access->is_passed || access->is_absent || !access->resolved.data || !source) return false;
    for (const Access *other = accesses; other < accesses + count; other++)
        if (other != access && other->resolved.data == access->resolved.data) return false;
    return !source->leader && !scope_is_empty(&source->scope) && access->resolved.bytes == source->bytes;
}

/* A new claim would put the next gear's children after all of this one's. So a hold that a goto only passes
 * on moves with its scope, and a loop written with goto is as parallel as one written with for. */
static void move_passed_holds(Local *local, Call *call, Access *accesses, unsigned count) {
    for (unsigned index = 0; index < count; index++) {
        Access *access = &accesses[index];
        if (LIKELY(!can_move(accesses, count, access))) continue;
        Hold *source = access->resolved.source;
        Claim *claim = &call->claims[index];
        *claim = (Claim){
            .data = source->data, .address = source->address, .bytes = source->bytes, .done = source->done};
        claim->scope = POOL_NEW(&local->pools, Scope);
        *claim->scope = source->scope;
        claim->state = CLAIM_MOVED;
        call->flags |= CALL_HAS_MOVED;
        source->done = NULL;
        scope_start(&source->scope);
        access->is_absent = true;
    }
}

Failure *pending_call_make(Local *local, const gears_request *request, Intent intent,
                           PendingCall *pending_call) {
    const gears_gear *gear = request_gear(request);
    const gears_continuation *next = request->continuation;
    const unsigned count = gear->data_count, given = next ? closure_of(next)->first_bound : count;
    SCRATCH_ARRAY(Access, accesses, count);
    /* A task that has been started gets its handlers, even if memory is short. */
    const bool is_handler = intent == TO_HANDLE || intent == TO_REPAIR;
    Failure *failure = is_handler ? NULL : refusal_of_work(request->site);
    if (LIKELY(!failure)) failure = check(local, request, gear, given, accesses);
    if (UNLIKELY(failure)) return failure;
    bool has_keys = false;
    for (unsigned index = 0; index < given; index++) has_keys |= request->arguments[index].form >= GEARS_TAKE;

    if (intent >= TO_GO_ON) drop_needless_turns(local->frame, accesses, count);
    if (UNLIKELY(intent == TO_REPAIR || keeps_order_for_handler(request->clauses)))
        drop_turns(accesses, count);

    const bool has_extra = is_handler || intent == TO_JOIN || has_keys || request->clauses;
    Call *call = call_new_for(local, gear, request->site, has_extra, accesses);
    copy_values(request, call);
    if (UNLIKELY(request->clauses || next)) link_values(local, request, call);
    /* Each worker of a loop needs a scope of its own. */
    const bool iterates = request->clauses && request->clauses->iterates;
    if (intent >= TO_GO_ON && !next && !gear->continuation_count && !iterates)
        move_passed_holds(local, call, accesses, count);
    if (UNLIKELY(has_keys)) call_extra(call)->keys = keys_new(local, call, request->arguments, given);
    uint32_t waiting = claims_make(local, call, call->claims, accesses, count);
    if (intent < TO_GO_ON) claims_note_handed_on(local, accesses, count);
    if (UNLIKELY(next)) waiting += closure_move_claims(local, closure_of(next), call, accesses);
    if (UNLIKELY(gear->continuation_count))
        closures_retain(local, gear, call_values(call), 0, intent == TO_START && local->frame->hold_count);
    if (request->clauses) waiting += apply_clauses(local, call, request->clauses);
    if (UNLIKELY(gear->kernel) && call->has_extra) keep_rounding(call);
    *pending_call = (PendingCall){call, waiting};
    return NULL;
}

/* All the creator's remaining counts become the keys' one. The call may be gone once keys_wait returns. */
void pending_call_submit_with_keys(Local *local, PendingCall pending_call) {
    atomic_fetch_sub_explicit(&pending_call.call->unmet, CALL_UNMET_BIAS - pending_call.waiting - 1,
                              memory_order_acq_rel);
    keys_wait(local, pending_call.call);
}
