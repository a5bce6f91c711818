#include "remote/visits.h"

#include "base/memory.h"
#include "context/poison.h"
#include "remote/calls.h"
#include "remote/courier.h"
#include "remote/identity.h"
#include "remote/job.h"
#include "remote/storage.h"
#include "scheduler/runtime.h"
#include "trace/trace.h"

#include <stdlib.h>

typedef struct Copy {
    Part part;
    Data *data; /* if the part stands for a span */
} Copy;

typedef struct Visit {
    Parcel result;
    Courier courier;
    CallHead head;
    const gears_gear *gear;
    const gears_site *site;
    const void *values; /* in the parcel */
    ResultHead ending;
    Failure *failure;
    Copy spans[];
} Visit;

static char *start_of(const Copy *span) { return span->data->memory + span->part.padding; }

/* ---- Going back ---- */

static void end_visit(Transfer *transfer) {
    Visit *visit = CONTAINER_OF(transfer, Visit, result.transfer);
    courier_conclude(&visit->courier, NULL);
    for (const Copy *span = visit->spans; span < visit->spans + visit->gear->data_count; span++)
        if (span->data) root_release(&thread_current()->local, span->data);
    parcel_clear(&visit->result);
    memory_free(visit);
}

/* A reference to the failure that poisoned some of what the gear may write in a parameter, or NULL. */
static Failure *poison_of(const Visit *visit, unsigned index) {
    if (!mode_writes(visit->gear->data_parameters[index]->mode)) return NULL;
    const Part *part = &visit->spans[index].part;
    const Copy *span = &visit->spans[part->leader];
    return poison_find(&(Range){span->data, span->part.padding + part->offset, part->bytes});
}

static void pack_values(Visit *visit) {
    const unsigned count = visit->gear->data_count;
    bool is_poisoned[count + 1];
    for (unsigned index = 0; index < count; index++) {
        Failure *poison = poison_of(visit, index);
        is_poisoned[index] = poison;
        if (visit->failure)
            failure_release(poison);
        else
            visit->failure = poison;
    }
    parcel_add_failure(&visit->result, visit->failure);
    parcel_add(&visit->result, is_poisoned, count * sizeof(bool));
    for (const Copy *span = visit->spans; span < visit->spans + count; span++)
        if (span->part.is_returned) parcel_add_payload(&visit->result, start_of(span), span->part.span_bytes);
}

/* With a failure, the values cannot be had. */
static void pack_result(Courier *courier, Failure *failure) {
    Visit *visit = CONTAINER_OF(courier, Visit, courier);
    ResultHead *head = &visit->ending;
    head->token = visit->head.token;
    head->has_values = !failure;
    if (head->has_failed) {
        failure_release(failure);
    } else if (failure) {
        failure_release(visit->failure);
        visit->failure = failure;
        head->has_failed = true;
        head->is_cancelled = false;
    }
    parcel_add(&visit->result, head, sizeof *head);
    if (head->has_values)
        pack_values(visit);
    else
        parcel_add_failure(&visit->result, visit->failure);
    parcel_seal(&visit->result);
    if (head->has_failed) visit->failure->is_handled = true;
    failure_release(visit->failure);
    post_send_soon(&visit->result);
}

/* What it wrote may be on the device. */
static void collect_result(Errand *errand) {
    Visit *visit = CONTAINER_OF(errand, Visit, result.errand);
    Want wants[visit->gear->data_count + 1];
    for (unsigned index = 0; index < visit->gear->data_count; index++) {
        Data *data = visit->spans[index].data;
        wants[index] =
            visit->spans[index].part.is_returned ? (Want){data, data->memory, data->bytes, NULL} : (Want){0};
    }
    visit->courier.depart = pack_result;
    const gears_gear *gear = courier_gear_like(visit->gear, LIKENESS_READING);
    draft_submit(&thread_current()->local, courier_draft(&visit->courier, gear, visit->site, wants, NULL));
}

static void on_finished(Local *local, Task *task) {
    (void)local;
    Visit *visit = task->subject;
    visit->failure = failure_retain(task->outcome.failure);
    Failure *unhandled = outcome_take_unhandled(&task->outcome);
    visit->ending.has_failed = unhandled;
    visit->ending.is_cancelled = visit->failure && !unhandled;
    failure_release(unhandled);
    post_hand_in(&visit->result.errand, collect_result);
}

void visits_forewarn(const Task *task, const Failure *failure) {
    if (task->on_finish != on_finished) return;
    const Visit *visit = task->subject;
    Parcel *parcel = parcel_new(visit->result.rank, PARCEL_FOREWARNING);
    parcel_add(parcel, &visit->head.token, sizeof visit->head.token);
    parcel_add_failure(parcel, failure);
    parcel_seal(parcel);
    post_send_soon(parcel);
}

/* ---- Arriving ---- */

static void fill_with_identity(const gears_gear *gear, unsigned index, const Data *data) {
    const Reducer reducer = reducer_of(gear, index);
    for (size_t at = 0; at < data->bytes; at += reducer.element_size)
        memcpy(data->memory + at, reducer.identity, reducer.element_size);
}

static void open_span(Visit *visit, unsigned index, Inbound *inbound) {
    Copy *span = &visit->spans[index];
    const gears_parameter *parameter = visit->gear->data_parameters[span->part.most_aligned];
    span->data = storage_new(&parameter->type, span->part.padding + span->part.span_bytes, 1, inbound->rank);
    if (span->part.is_sent) inbound_read_payload(inbound, start_of(span), span->part.span_bytes);
    if (mode_reduces(parameter->mode)) fill_with_identity(visit->gear, index, span->data);
}

void visits_open_call(Inbound *inbound) {
    CallHead head;
    const gears_site *site = NULL;
    inbound_read(inbound, &head, sizeof head);
    const gears_gear *gear = inbound_read_gear(inbound, &site);
    Visit *visit = inbound->state = memory_new(sizeof *visit + gear->data_count * sizeof(Copy));
    visit->head = head;
    visit->gear = gear;
    visit->site = site;
    visit->values = inbound->unread;
    inbound->unread += gear->values_size;
    parcel_start(&visit->result, inbound->rank, PARCEL_RESULT, end_visit);
    for (unsigned index = 0; index < gear->data_count; index++)
        inbound_read(inbound, &visit->spans[index].part, sizeof(Part));
    for (unsigned index = 0; index < gear->data_count; index++)
        if (visit->spans[index].part.leader == index) open_span(visit, index, inbound);
}

static gears_argument argument_for(const Visit *visit, const Part *part) {
    const Copy *span = &visit->spans[part->leader];
    const Data *data = span->data;
    return (gears_argument){.address = data->memory,
                            .form = part->bytes == data->bytes ? GEARS_WHOLE : GEARS_SECTION,
                            .first = span->part.padding + part->offset,
                            .count = part->bytes,
                            .element_size = 1};
}

void visits_deliver_call(Inbound *inbound) {
    Local *local = &thread_current()->local;
    Visit *visit = inbound->state;
    const CallHead *head = &visit->head;
    gears_argument arguments[visit->gear->data_count + 1];
    for (unsigned index = 0; index < visit->gear->data_count; index++)
        arguments[index] = argument_for(visit, &visit->spans[index].part);
    gears_clauses clauses = {.iterates = head->iterates, .place = head->place, .priority = head->priority};
    memcpy(clauses.extent, head->extent, sizeof clauses.extent);
    const gears_request request = {visit->gear, visit->site, arguments, visit->values, &clauses, NULL};
    Draft draft;
    Failure *failure = draft_from(local, &request, TO_START, &draft);
    if (failure) {
        pack_result(&visit->courier, failure);
        return;
    }
    runtime.has_started_task = true;
    draft.call->finish = task_new(local, NULL, on_finished, visit);
    if (trace_is_on()) trace_child(draft.call);
    draft_submit(local, draft);
}
