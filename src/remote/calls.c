#include "remote/calls.h"

#include "base/memory.h"
#include "context/poison.h"
#include "context/rank_hooks.h"
#include "remote/courier.h"
#include "remote/identity.h"
#include "remote/job.h"
#include "scheduler/run.h"
#include "trace/trace.h"

#include <stdlib.h>

enum { CALL_CHARGE = 1024 }; /* for the records of a call, beside its data */

typedef struct Outing {
    Parcel parcel;
    Courier courier; /* its call is `call`, unless that has a `pass` parameter */
    struct Outing *next;
    Call *call;
    size_t charge;
    int unfinished; /* of the parcel and the result */
    Outcome outcome;
    bool has_values;   /* if not, its failure poisons all that it may write */
    void **reductions; /* for each data parameter, once a result is coming */
    Part parts[];
} Outing;

typedef struct Callee {
    size_t charged, window;
    Outing *first_held, *last_held;
} Callee;

static Callee *callees;

/* ---- Leaving ---- */

/* The call whose claims are on the host and ready. */
static const Call *holder_of(const Outing *outing) {
    return outing->courier.call ? outing->courier.call : outing->call;
}

static char *span_address(const Outing *outing, unsigned index) {
    return holder_of(outing)->claims[index].address - outing->parts[index].offset;
}

static size_t alignment_of(const Call *call, unsigned index) {
    const size_t alignment = call->gear->data_parameters[index]->type.alignment;
    return alignment ? alignment : 1;
}

static void lay_out_span(const Call *call, unsigned leader, Part *parts) {
    const Claim *claims = call->claims;
    Part *span = &parts[leader];
    const char *first = claims[leader].address;
    span->most_aligned = leader;
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        if (claim_leader(claims, index) != leader) continue;
        if (claims[index].address < first) first = claims[index].address;
        if (alignment_of(call, index) > alignment_of(call, span->most_aligned)) span->most_aligned = index;
    }
    const uintptr_t before_aligned = (uintptr_t)first - (uintptr_t)claims[span->most_aligned].address;
    span->padding = (unsigned)(before_aligned % alignment_of(call, span->most_aligned));
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        if (claim_leader(claims, index) != leader) continue;
        const gears_mode mode = call->gear->data_parameters[index]->mode;
        Part *part = &parts[index];
        part->leader = leader;
        part->offset = (size_t)(claims[index].address - first);
        part->bytes = claims[index].bytes;
        if (part->offset + part->bytes > span->span_bytes) span->span_bytes = part->offset + part->bytes;
        span->is_sent |= mode_reads(mode) && !mode_reduces(mode);
        span->is_returned |= mode_writes(mode);
    }
}

static void send_held(Callee *callee) {
    for (Outing *outing; (outing = callee->first_held) && callee->charged < callee->window;) {
        callee->first_held = outing->next;
        callee->charged += outing->charge;
        post_send(&outing->parcel);
    }
}

static void queue_up(Errand *errand) {
    Outing *outing = CONTAINER_OF(errand, Outing, parcel.errand);
    Callee *callee = &callees[outing->parcel.rank];
    *(callee->first_held ? &callee->last_held->next : &callee->first_held) = outing;
    callee->last_held = outing;
    send_held(callee);
}

static void conclude(Outing *outing) {
    Thread *thread = thread_current();
    Call *holder = outing->courier.depart ? outing->courier.call : outing->call;
    if (holder) run_release_claims(thread, holder, outing->has_values ? NULL : outing->outcome.failure);
    if (outing->courier.call) run_finish_call(thread, outing->courier.call, (Outcome){0});
    run_finish_call(thread, outing->call, outing->outcome);
    job.travelling--;
    parcel_clear(&outing->parcel);
    memory_free(outing);
}

static void count_down(Outing *outing) {
    if (--outing->unfinished) return;
    Callee *callee = &callees[outing->parcel.rank];
    callee->charged -= outing->charge;
    conclude(outing);
    send_held(callee);
}

static void note_sent(Transfer *transfer) { count_down(CONTAINER_OF(transfer, Outing, parcel.transfer)); }

static void set_out(Outing *outing) {
    const Call *call = outing->call, *holder = holder_of(outing);
    const CallExtra *extra = call_extra(call);
    const unsigned count = call->gear->data_count;
    CallHead head;
    memset(&head, 0, sizeof head);
    head.token = outing;
    head.place = place_within_rank(extra->place);
    head.priority = extra->priority;
    head.iterates = extra->iterates;
    memcpy(head.extent, extra->extent, sizeof head.extent);
    for (unsigned index = 0; index < count; index++)
        if (claim_leader(holder->claims, index) == index) lay_out_span(holder, index, outing->parts);
    Parcel *parcel = &outing->parcel;
    parcel_add(parcel, &head, sizeof head);
    parcel_add_gear(parcel, call->gear, call->site);
    parcel_add(parcel, call_values(call), call->gear->values_size);
    parcel_add(parcel, outing->parts, count * sizeof(Part));
    outing->charge = CALL_CHARGE + call->gear->values_size;
    for (unsigned index = 0; index < count; index++) {
        const Part *part = &outing->parts[index];
        outing->charge += part->span_bytes;
        if (part->is_sent) parcel_add_payload(parcel, span_address(outing, index), part->span_bytes);
    }
    parcel_seal(parcel);
    post_hand_in(&outing->parcel.errand, queue_up);
}

static void give_up(Errand *errand) { conclude(CONTAINER_OF(errand, Outing, parcel.errand)); }

static void depart_after_passing(Courier *courier, Failure *failure) {
    Outing *outing = CONTAINER_OF(courier, Outing, courier);
    outing->outcome = failure ? (Outcome){failure, false} : outcome_of_poison(courier_find_poison(courier));
    if (outing->outcome.failure) {
        post_hand_in(&outing->parcel.errand, give_up);
        return;
    }
    set_out(outing);
}

static void claim_for_travel(const Want *wants, void *argument) {
    Outing *outing = argument;
    const Call *call = outing->call;
    outing->courier.depart = depart_after_passing;
    const gears_gear *gear = courier_gear_like(call->gear, LIKENESS_WAITING);
    const Draft draft = courier_draft(&outing->courier, gear, call->site, wants, NULL);
    if (trace_is_on()) trace_child(draft.call);
    draft_submit(&thread_current()->local, draft);
}

bool calls_pass_any(const gears_gear *gear) {
    for (unsigned index = 0; index < gear->data_count; index++)
        if (gear->data_parameters[index]->is_passed) return true;
    return false;
}

void calls_depart(Call *call) {
    Outing *outing = memory_new(sizeof *outing + call->gear->data_count * sizeof(Part));
    outing->call = call;
    outing->unfinished = 2;
    parcel_start(&outing->parcel, place_rank(call_place(call)), PARCEL_CALL, note_sent);
    /* What a gear only passes on has to travel all the same, so it must be waited for. */
    if (calls_pass_any(call->gear))
        call_hand_on(call, claim_for_travel, outing);
    else
        set_out(outing);
}

/* ---- Coming back ---- */

static void *place_for_result(Outing *outing, unsigned index) {
    const gears_gear *gear = outing->call->gear;
    const size_t bytes = outing->parts[index].span_bytes;
    if (!mode_reduces(gear->data_parameters[index]->mode) || !bytes) return span_address(outing, index);
    if (!outing->reductions) outing->reductions = memory_new(gear->data_count * sizeof(void *));
    outing->reductions[index] = malloc(bytes);
    if (!outing->reductions[index])
        job_abort("cannot allocate %zu bytes for the reduction of %s", bytes, gear->name);
    return outing->reductions[index];
}

static void read_values(Inbound *inbound, Outing *outing, Failure *failure) {
    const unsigned count = outing->call->gear->data_count;
    for (const Claim *claim = holder_of(outing)->claims, *end = claim + count; claim < end; claim++) {
        bool is_poisoned = false;
        inbound_read(inbound, &is_poisoned, sizeof is_poisoned);
        const Range range = range_of(claim->data, claim->address, claim->bytes);
        if (is_poisoned && claim->data) poison_add(&range, failure);
    }
    for (unsigned index = 0; index < count; index++)
        if (outing->parts[index].is_returned)
            inbound_read_payload(inbound, place_for_result(outing, index), outing->parts[index].span_bytes);
}

void calls_open_result(Inbound *inbound) {
    ResultHead head;
    inbound_read(inbound, &head, sizeof head);
    Outing *outing = inbound->state = head.token;
    Failure *failure = inbound_read_failure(inbound);
    if (failure) failure->is_handled = !head.has_failed;
    outing->has_values = head.has_values;
    if (head.has_values) read_values(inbound, outing, failure);
    if (head.has_failed || head.is_cancelled)
        outing->outcome = (Outcome){failure, head.is_cancelled};
    else
        failure_release(failure);
}

void calls_deliver_result(Inbound *inbound) {
    Outing *outing = inbound->state;
    for (unsigned index = 0; outing->reductions && index < outing->call->gear->data_count; index++) {
        if (!outing->reductions[index]) continue;
        const Claim *claim = &holder_of(outing)->claims[index];
        const Reducer reducer = reducer_of(outing->call->gear, index);
        reducer_fold(&reducer, claim->data, claim->address, outing->reductions[index], claim->bytes);
        free(outing->reductions[index]);
    }
    memory_free(outing->reductions);
    count_down(outing);
}

void calls_take_forewarning(Inbound *inbound) {
    const Outing *outing = NULL;
    inbound_read(inbound, &outing, sizeof(Outing *));
    task_add_outcome(outing->call->finish, (Outcome){inbound_read_failure(inbound), false});
}

/* ---- Windows ---- */

bool calls_are_held_back(void) {
    for (const Callee *callee = callees; callee < callees + job.rank_count; callee++)
        if (callee->first_held) return true;
    return false;
}

void calls_widen_windows(void) {
    for (Callee *callee = callees; callee < callees + job.rank_count; callee++) {
        if (callee->first_held) callee->window = 2 * callee->charged;
        send_held(callee);
    }
}

void calls_open(void) {
    callees = memory_new((size_t)job.rank_count * sizeof *callees);
    for (int rank = 0; rank < job.rank_count; rank++) callees[rank].window = job.window;
}

void calls_close(void) {
    memory_free(callees);
    callees = NULL;
}
