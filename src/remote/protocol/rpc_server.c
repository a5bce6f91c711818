#include "remote/protocol/rpc_server.h"

#include "base/memory.h"
#include "context/data/poison.h"
#include "remote/protocol/rpc_client.h"
#include "remote/protocol/transfer.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "remote/wire/packing.h"
#include "remote/wire/receive_buffers.h"
#include "scheduler/state/thread.h"
#include "trace/trace.h"

#include <stdlib.h>

typedef struct RpcCopy {
    RpcArgument part;
    Data *data; /* only in a span's leader */
} RpcCopy;

typedef struct RpcTask {
    Message result;
    Transfer transfer;
    RpcHeader header;
    const gears_gear *gear;
    const gears_site *site;
    const void *values; /* in the message */
    RpcResultHeader ending;
    Failure *failure;
    PackedBlock *packed; /* of the call, and then of the result */
    RpcCopy spans[];
} RpcTask;

static char *start_of(const RpcCopy *span) { return span->data->memory + span->part.padding; }

static Block block_at(const RpcTask *rpc, const RpcArgument *part) {
    return rpc_block(part, start_of(&rpc->spans[part->leader]));
}

/* ---- Sending the result ---- */

static void end_rpc(RequestGroup *requests) {
    RpcTask *rpc = CONTAINER_OF(requests, RpcTask, result.requests);
    transfer_conclude(&rpc->transfer, NULL);
    for (const RpcCopy *span = rpc->spans; span < rpc->spans + rpc->gear->data_count; span++)
        if (span->data) root_release(&thread_current()->local, span->data);
    message_clear(&rpc->result);
    packed_blocks_free(&rpc->packed);
    memory_free(rpc);
}

/* A reference to the failure that poisoned some of what the gear may write in a parameter, or NULL. */
static Failure *poison_of(const RpcTask *rpc, unsigned index) {
    if (!mode_writes(rpc->gear->data_parameters[index]->mode)) return NULL;
    const RpcArgument *part = &rpc->spans[index].part;
    const RpcCopy *span = &rpc->spans[part->leader];
    return poison_find_block(&(Range){span->data, span->part.padding + part->offset, part->bytes},
                             part->pitch, GEARS_IN);
}

static void pack_values(RpcTask *rpc) {
    const unsigned count = rpc->gear->data_count;
    bool is_poisoned[count + 1];
    for (unsigned index = 0; index < count; index++) {
        Failure *poison = poison_of(rpc, index);
        is_poisoned[index] = poison;
        if (rpc->failure)
            failure_release(poison);
        else
            rpc->failure = poison;
    }
    message_add_failure(&rpc->result, rpc->failure);
    message_add(&rpc->result, is_poisoned, count * sizeof(bool));
    for (const RpcCopy *span = rpc->spans; span < rpc->spans + count; span++)
        if (span->part.is_returned && span->part.is_packed)
            message_add_block(&rpc->result, &rpc->packed, block_at(rpc, &span->part));
        else if (span->part.is_returned)
            message_add_payload(&rpc->result, start_of(span), span->part.span_bytes);
}

/* With a failure, no values are sent. */
static void pack_result(Transfer *transfer, Failure *failure) {
    RpcTask *rpc = CONTAINER_OF(transfer, RpcTask, transfer);
    RpcResultHeader *header = &rpc->ending;
    header->token = rpc->header.token;
    header->has_values = !failure;
    if (header->has_failed) {
        failure_release(failure);
    } else if (failure) {
        failure_release(rpc->failure);
        rpc->failure = failure;
        header->has_failed = true;
    }
    message_add(&rpc->result, header, sizeof *header);
    if (header->has_values)
        pack_values(rpc);
    else
        message_add_failure(&rpc->result, rpc->failure);
    message_seal(&rpc->result);
    if (header->has_failed) rpc->failure->is_handled = true;
    failure_release(rpc->failure);
    transport_send_deferred(&rpc->result);
}

/* What the gear wrote may be on a device, so a transfer fetches it. */
static void collect_result(DeferredOp *deferred) {
    RpcTask *rpc = CONTAINER_OF(deferred, RpcTask, result.deferred);
    Resolved resolved_arguments[rpc->gear->data_count + 1];
    for (unsigned index = 0; index < rpc->gear->data_count; index++) {
        const RpcArgument *part = &rpc->spans[index].part;
        Data *data = rpc->spans[part->leader].data;
        resolved_arguments[index] =
            part->is_returned ? (Resolved){data, data->memory, data->bytes, NULL, NO_PITCH} : (Resolved){0};
    }
    rpc->transfer.depart = pack_result;
    const gears_gear *gear = transfer_gear_like(rpc->gear, MODES_ALL_IN);
    pending_call_submit(&thread_current()->local,
                        transfer_make_call(&rpc->transfer, gear, rpc->site, resolved_arguments, NULL));
}

static void on_finished(Local *local, Task *task) {
    (void)local;
    RpcTask *rpc = task->subject;
    rpc->failure = failure_take(&task->failure);
    rpc->ending.has_failed = rpc->failure;
    transport_defer(&rpc->result.deferred, collect_result);
}

void rpc_server_send_fail_fast(const Task *task, const Failure *failure) {
    if (task->on_finish != on_finished) return;
    const RpcTask *rpc = task->subject;
    Message *message = message_new(rpc->result.rank, MESSAGE_FAIL_FAST);
    message_add(message, &rpc->header.token, sizeof rpc->header.token);
    message_add_failure(message, failure);
    message_seal(message);
    transport_send_deferred(message);
}

/* ---- Receiving the call ---- */

static void fill_with_identity(const gears_gear *gear, unsigned index, const Data *data) {
    const Reducer reducer = reducer_of(gear, index);
    reducer_fill(&reducer, data->memory, data->bytes);
}

static void open_span(RpcTask *rpc, unsigned index) {
    RpcCopy *span = &rpc->spans[index];
    const gears_parameter *parameter = rpc->gear->data_parameters[span->part.most_aligned];
    span->data = receive_buffers_new_data(&parameter->type, span->part.padding + span->part.span_bytes, 1,
                                          rpc->result.rank);
    if (span->part.is_zeros) memset(start_of(span), 0, span->part.span_bytes);
    if (mode_reduces(parameter->mode)) fill_with_identity(rpc->gear, index, span->data);
}

static void read_value(RpcTask *rpc, const RpcCopy *span, Inbound *inbound) {
    if (!span->part.is_sent) return;
    if (span->part.is_packed)
        inbound_read_block(inbound, &rpc->packed, block_at(rpc, &span->part));
    else
        inbound_read_payload(inbound, start_of(span), span->part.span_bytes);
}

void rpc_server_open_call(Inbound *inbound) {
    RpcHeader header;
    const gears_site *site = NULL;
    inbound_read(inbound, &header, sizeof header);
    const gears_gear *gear = inbound_read_gear(inbound, &site);
    RpcTask *rpc = inbound->state = memory_new(sizeof *rpc + gear->data_count * sizeof(RpcCopy));
    rpc->header = header;
    rpc->gear = gear;
    rpc->site = site;
    rpc->values = inbound->unread;
    inbound->unread += gear->values_size;
    message_start(&rpc->result, inbound->rank, MESSAGE_RESULT, end_rpc);
    for (unsigned index = 0; index < gear->data_count; index++)
        inbound_read(inbound, &rpc->spans[index].part, sizeof(RpcArgument));
    for (unsigned index = 0; index < gear->data_count; index++)
        if (rpc->spans[index].part.leader == index) open_span(rpc, index);
    for (unsigned index = 0; index < gear->data_count; index++) read_value(rpc, &rpc->spans[index], inbound);
}

static gears_argument argument_for(const RpcTask *rpc, const RpcArgument *part, gears_cut cuts[2]) {
    const RpcCopy *span = &rpc->spans[part->leader];
    const Data *data = span->data;
    cuts[0].element_size = part->pitch.row;
    cuts[1].element_size = part->pitch.plane;
    return (gears_argument){.address = data->memory,
                            .form = part->pitch.row              ? GEARS_BLOCK_BY_SPAN
                                    : part->bytes == data->bytes ? GEARS_WHOLE
                                                                 : GEARS_SECTION,
                            .first = span->part.padding + part->offset,
                            .count = part->bytes,
                            .element_size = 1,
                            .cuts = cuts};
}

void rpc_server_deliver_call(Inbound *inbound) {
    Local *local = &thread_current()->local;
    RpcTask *rpc = inbound->state;
    const RpcHeader *header = &rpc->header;
    gears_argument arguments[rpc->gear->data_count + 1];
    gears_cut cuts[rpc->gear->data_count + 1][2];
    packed_blocks_unpack(&rpc->packed);
    for (unsigned index = 0; index < rpc->gear->data_count; index++)
        arguments[index] = argument_for(rpc, &rpc->spans[index].part, cuts[index]);
    gears_clauses clauses = {
        .iterates = header->iterates, .place = header->place, .priority = header->priority};
    memcpy(clauses.extent, header->extent, sizeof clauses.extent);
    const gears_request request = {rpc->gear, rpc->site, arguments, rpc->values, &clauses, NULL, NULL};
    PendingCall pending_call;
    const FloatMode own_mode = float_mode_get();
    float_mode_ensure(header->float_mode);
    Failure *failure = pending_call_make(local, &request, TO_START, &pending_call);
    float_mode_ensure(own_mode);
    if (failure) {
        pack_result(&rpc->transfer, failure);
        return;
    }
    runtime.has_started_task = true;
    pending_call.call->finish = task_new(local, NULL, on_finished, rpc);
    if (trace_is_on()) trace_child(pending_call.call);
    pending_call_submit(local, pending_call);
}
