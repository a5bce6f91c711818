#include "remote/protocol/rpc_client.h"

#include "base/memory.h"
#include "context/data/poison.h"
#include "context/deps/footprints.h"
#include "context/task/rank_hooks.h"
#include "remote/protocol/backlog.h"
#include "remote/protocol/transfer.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "remote/wire/packing.h"
#include "scheduler/exec/run.h"
#include "trace/trace.h"

#include <limits.h>
#include <stdlib.h>

enum { CALL_CHARGE = 1024 }; /* for the records of a call, beside its data */

typedef struct RpcCall {
    Message message;
    Transfer transfer; /* used only if the call has a `pass` parameter */
    BacklogEntry entry;
    Call *call;
    uint64_t written; /* a bit for each `out` whose old contents need not be sent */

    int unfinished; /* of the message and the result */
    Failure *failure;
    bool has_values;   /* if not, its failure poisons all that it may write */
    void **reductions; /* for each data parameter, once a result is coming */
    PackedBlock *sent, *returned;
    RpcArgument parts[];
} RpcCall;

static Backlog *backlogs; /* by rank */

/* ---- Its place, and whether it may be sent ---- */

/* The upper half of the ranks that a place can encode stands for negative ones, so that the error can name
 * them. */
enum { PLACE_RANKS = INT_MAX >> PLACE_RANK_SHIFT, MOST_RANK = PLACE_RANKS / 2 };

gears_place rpc_client_place(int rank) {
    const int bounded = rank > MOST_RANK ? MOST_RANK : rank < -MOST_RANK ? -MOST_RANK : rank;
    return ((bounded < 0 ? bounded + PLACE_RANKS : bounded) + 1) << PLACE_RANK_SHIFT;
}

static int rank_of_place(gears_place place) {
    return place_rank(place) > MOST_RANK ? place_rank(place) - PLACE_RANKS : place_rank(place);
}

static bool holds_continuation(const gears_request *request, unsigned index,
                               const gears_parameter *parameter) {
    const gears_continuation *next = request->continuation;
    const char *values = next && index >= next->open_count ? next->values : request->values;
    const void *continuation = NULL;
    memcpy(&continuation, values + parameter->offset, sizeof continuation);
    return continuation;
}

static const char *why_refused(const gears_request *request, unsigned index,
                               const gears_parameter *parameter) {
    if (parameter->mode == GEARS_CONTINUATION)
        return holds_continuation(request, index, parameter) ? "is a continuation other than __exit" : NULL;
    if (!parameter->type.has_pointers) return NULL;
    return parameter->mode == GEARS_VALUE ? "is or holds an untracked pointer"
                                          : "has elements that hold pointers";
}

Failure *rpc_client_check(const gears_request *request, const gears_gear *gear) {
    const gears_site *site = request->site;
    Failure *failure = job_check_rank(rank_of_place(request->clauses->place), site, gear->name);
    if (failure) return failure;
    if (!marshal_knows_gear(gear))
        return failure_new(
            GEARS_MISUSE, site,
            "%s is a plan, whose parameters may hold pointers; only a gear of a .gear file can be "
            "started on a rank",
            gear->name);
    for (unsigned index = 0; index < gear->parameter_count; index++) {
        const char *reason = why_refused(request, index, &gear->parameters[index]);
        if (reason)
            return failure_new(GEARS_MISUSE, site, "%s cannot be started on a rank: parameter '%s' %s",
                               gear->name, gear->parameters[index].name, reason);
    }
    return NULL;
}

gears_place rpc_client_settle_place(gears_place place) {
    return place_rank(place) == job.rank ? place_within_rank(place) : place;
}

/* ---- Sending the call ---- */

/* The call whose claims are on the host and ready. */
static const Call *holder_of(const RpcCall *rpc) {
    return rpc->transfer.call ? rpc->transfer.call : rpc->call;
}

static char *span_address(const RpcCall *rpc, unsigned index) {
    return holder_of(rpc)->claims[index].address - rpc->parts[index].offset;
}

static size_t alignment_of(const Call *call, unsigned index) {
    const size_t alignment = call->gear->data_parameters[index]->type.alignment;
    return alignment ? alignment : 1;
}

static void lay_out_span(const Call *call, unsigned leader, uint64_t written, RpcArgument *parts) {
    const Claim *claims = call->claims;
    RpcArgument *span = &parts[leader];
    const char *first = claims[leader].address;
    span->most_aligned = leader;
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        if (claim_leader(claims, index) != leader) continue;
        if (claims[index].address < first) first = claims[index].address;
        span->is_packed |= call_pitch(call, index).row != 0;
        if (alignment_of(call, index) > alignment_of(call, span->most_aligned)) span->most_aligned = index;
    }
    const uintptr_t before_aligned = (uintptr_t)first - (uintptr_t)claims[span->most_aligned].address;
    span->padding = (unsigned)(before_aligned % alignment_of(call, span->most_aligned));
    for (unsigned index = 0; index < call->gear->data_count; index++) {
        if (claim_leader(claims, index) != leader) continue;
        const gears_mode mode = footprints_mode(call->gear, index, written);
        RpcArgument *part = &parts[index];
        part->leader = leader;
        part->offset = (size_t)(claims[index].address - first);
        part->bytes = claims[index].bytes;
        if (part->offset + part->bytes > span->span_bytes) span->span_bytes = part->offset + part->bytes;
        part->pitch = call_pitch(call, index);
        part->is_packed = span->is_packed;
        RpcArgument *mover = span->is_packed ? part : span;
        mover->is_sent |= mode_reads(mode) && !mode_reduces(mode);
        mover->is_returned |= mode_writes(mode);
    }
    if (span->is_sent && !span->is_packed && call->gear->data_parameters[leader]->mode == GEARS_OUT &&
        memory_is_zero(first, span->span_bytes)) {
        span->is_sent = false;
        span->is_zeros = true;
    }
}

static void send_in_turn(BacklogEntry *entry) {
    transport_send(&CONTAINER_OF(entry, RpcCall, entry)->message);
}

static void enqueue(DeferredOp *deferred) {
    RpcCall *rpc = CONTAINER_OF(deferred, RpcCall, message.deferred);
    rpc->entry.send = send_in_turn;
    backlog_enter(&backlogs[rpc->message.rank], &rpc->entry);
}

static void conclude(RpcCall *rpc) {
    Thread *thread = thread_current();
    Call *holder = rpc->transfer.depart ? rpc->transfer.call : rpc->call;
    if (holder) run_release_claims(thread, holder, rpc->has_values ? NULL : rpc->failure);
    if (rpc->transfer.call) run_finish_call(thread, rpc->transfer.call, NULL);
    run_finish_call(thread, rpc->call, rpc->failure);
    job.calls_in_transit--;
    message_clear(&rpc->message);
    packed_blocks_free(&rpc->sent);
    memory_free(rpc);
}

static void count_down(RpcCall *rpc) {
    if (--rpc->unfinished) return;
    backlog_leave(&rpc->entry);
    conclude(rpc);
}

static void note_sent(RequestGroup *requests) {
    count_down(CONTAINER_OF(requests, RpcCall, message.requests));
}

static void send_call(RpcCall *rpc) {
    const Call *call = rpc->call, *holder = holder_of(rpc);
    const CallExtra *extra = call_extra(call);
    const unsigned count = call->gear->data_count;
    RpcHeader header;
    memset(&header, 0, sizeof header);
    header.token = rpc;
    header.place = place_within_rank(extra->place);
    header.priority = extra->priority;
    header.float_mode = extra->float_mode;
    header.iterates = extra->iterates;
    memcpy(header.extent, extra->extent, sizeof header.extent);
    for (unsigned index = 0; index < count; index++)
        if (claim_leader(holder->claims, index) == index)
            lay_out_span(holder, index, rpc->written, rpc->parts);
    Message *message = &rpc->message;
    message_add(message, &header, sizeof header);
    message_add_gear(message, call->gear, call->site);
    message_add(message, call_values(call), call->gear->values_size);
    message_add(message, rpc->parts, count * sizeof(RpcArgument));
    rpc->entry.charge = CALL_CHARGE + call->gear->values_size;
    for (unsigned index = 0; index < count; index++) {
        const RpcArgument *part = &rpc->parts[index];
        rpc->entry.charge += part->span_bytes;
        if (part->is_sent && part->is_packed)
            message_add_block(message, &rpc->sent, rpc_block(part, span_address(rpc, index)));
        else if (part->is_sent)
            message_add_payload(message, span_address(rpc, index), part->span_bytes);
    }
    message_seal(message);
    transport_defer(&rpc->message.deferred, enqueue);
}

static void conclude_unsent(DeferredOp *deferred) {
    conclude(CONTAINER_OF(deferred, RpcCall, message.deferred));
}

static void depart_after_passing(Transfer *transfer, Failure *failure) {
    RpcCall *rpc = CONTAINER_OF(transfer, RpcCall, transfer);
    rpc->failure = failure ? failure
                           : failure_of_cancelled(rpc->call->site, rpc->call->gear->name,
                                                  transfer_find_poison(transfer));
    if (rpc->failure) {
        transport_defer(&rpc->message.deferred, conclude_unsent);
        return;
    }
    send_call(rpc);
}

static void claim_passed(const Resolved *resolved_arguments, void *argument) {
    RpcCall *rpc = argument;
    const Call *call = rpc->call;
    rpc->transfer.depart = depart_after_passing;
    const gears_gear *gear = transfer_gear_like(call->gear, MODES_WITHOUT_PASS);
    const PendingCall pending_call =
        transfer_make_call(&rpc->transfer, gear, call->site, resolved_arguments, NULL);
    if (trace_is_on()) trace_child(pending_call.call);
    pending_call_submit(&thread_current()->local, pending_call);
}

bool rpc_client_has_pass_parameter(const gears_gear *gear) {
    for (unsigned index = 0; index < gear->data_count; index++)
        if (gear->data_parameters[index]->is_passed) return true;
    return false;
}

void rpc_client_depart(Call *call) {
    RpcCall *rpc = memory_new(sizeof *rpc + call->gear->data_count * sizeof(RpcArgument));
    rpc->call = call;
    rpc->written = footprints_ask(call, GEARS_ASK_WRITTEN);
    rpc->unfinished = 2;
    message_start(&rpc->message, place_rank(call_place(call)), MESSAGE_CALL, note_sent);
    /* A `pass` parameter has to be sent too, so a transfer waits for its value. */
    if (rpc_client_has_pass_parameter(call->gear))
        call_hand_on(call, claim_passed, rpc);
    else
        send_call(rpc);
}

/* ---- Receiving the result ---- */

static char *place_for_result(RpcCall *rpc, unsigned index) {
    const gears_gear *gear = rpc->call->gear;
    const size_t bytes = rpc->parts[index].span_bytes;
    if (!mode_reduces(gear->data_parameters[index]->mode) || !bytes) return span_address(rpc, index);
    if (!rpc->reductions) rpc->reductions = memory_new(gear->data_count * sizeof(void *));
    rpc->reductions[index] = malloc(bytes);
    if (!rpc->reductions[index])
        job_abort("cannot allocate %zu bytes for the reduction of %s", bytes, gear->name);
    return rpc->reductions[index];
}

static void read_values(Inbound *inbound, RpcCall *rpc, Failure *failure) {
    const unsigned count = rpc->call->gear->data_count;
    for (const Claim *claim = holder_of(rpc)->claims, *end = claim + count; claim < end; claim++) {
        bool is_poisoned = false;
        inbound_read(inbound, &is_poisoned, sizeof is_poisoned);
        const Range range = range_of(claim->data, claim->address, claim->bytes);
        if (is_poisoned && claim->data)
            poison_add_block(&range, rpc->parts[claim - holder_of(rpc)->claims].pitch,
                             rpc->call->gear->data_parameters[claim - holder_of(rpc)->claims]->mode, failure);
    }
    for (unsigned index = 0; index < count; index++) {
        const RpcArgument *part = &rpc->parts[index];
        if (part->is_returned && part->is_packed)
            inbound_read_block(inbound, &rpc->returned, rpc_block(part, place_for_result(rpc, index)));
        else if (part->is_returned)
            inbound_read_payload(inbound, place_for_result(rpc, index), part->span_bytes);
    }
}

void rpc_client_open_result(Inbound *inbound) {
    RpcResultHeader header;
    inbound_read(inbound, &header, sizeof header);
    RpcCall *rpc = inbound->state = header.token;
    Failure *failure = inbound_read_failure(inbound);
    if (failure) failure->is_handled = !header.has_failed;
    rpc->has_values = header.has_values;
    if (header.has_values) read_values(inbound, rpc, failure);
    if (header.has_failed)
        rpc->failure = failure;
    else
        failure_release(failure);
}

void rpc_client_deliver_result(Inbound *inbound) {
    RpcCall *rpc = inbound->state;
    packed_blocks_unpack(&rpc->returned);
    for (unsigned index = 0; rpc->reductions && index < rpc->call->gear->data_count; index++) {
        if (!rpc->reductions[index]) continue;
        const Claim *claim = &holder_of(rpc)->claims[index];
        const Reducer reducer = reducer_of(rpc->call->gear, index);
        const Block block = call_block(holder_of(rpc), index);
        reducer_fold_block(&reducer, (gears_view){claim->data->memory, claim->data->bytes}, &block,
                           rpc->reductions[index]);
        free(rpc->reductions[index]);
    }
    memory_free(rpc->reductions);
    count_down(rpc);
}

void rpc_client_take_fail_fast(Inbound *inbound) {
    const RpcCall *rpc = NULL;
    inbound_read(inbound, &rpc, sizeof(RpcCall *));
    task_add_failure(rpc->call->finish, inbound_read_failure(inbound));
}

void rpc_client_open(void) {
    backlogs = memory_new((size_t)job.rank_count * sizeof *backlogs);
    for (int rank = 0; rank < job.rank_count; rank++) backlogs[rank].limit = job.window;
}

void rpc_client_close(void) {
    memory_free(backlogs);
    backlogs = NULL;
}
