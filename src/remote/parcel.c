#include "remote/parcel.h"

#include "base/memory.h"
#include "remote/job.h"
#include "trace/trace.h"

enum { LABEL_KIND = 0x0f, LABEL_HAS_BODIES = 0x10, LABEL_IS_TRACED = 0x20 };

void parcel_start(Parcel *parcel, int rank, ParcelKind kind, void (*sent)(Transfer *transfer)) {
    parcel->transfer = transfer_to(sent);
    parcel->rank = rank;
    memset(&parcel->label, 0, sizeof parcel->label);
    parcel->label.kind = kind;
    parcel->head = parcel->first_head;
    parcel->length = 1;
    parcel->capacity = sizeof parcel->first_head;
    parcel->bodies = NULL;
    parcel->body_count = 0;
}

void parcel_clear(Parcel *parcel) {
    if (parcel->head != parcel->first_head) memory_free(parcel->head);
    if (parcel->bodies) memory_free(parcel->bodies);
}

static void free_parcel(Transfer *transfer) {
    Parcel *parcel = CONTAINER_OF(transfer, Parcel, transfer);
    parcel_clear(parcel);
    memory_free(parcel);
}

Parcel *parcel_new(int rank, ParcelKind kind) {
    Parcel *parcel = memory_resize(NULL, sizeof *parcel);
    parcel_start(parcel, rank, kind, free_parcel);
    return parcel;
}

void parcel_grow(Parcel *parcel, size_t bytes) {
    const bool is_first = parcel->head == parcel->first_head;
    parcel->capacity = 2 * parcel->length + bytes;
    parcel->head = memory_resize(is_first ? NULL : parcel->head, parcel->capacity);
    if (is_first) memcpy(parcel->head, parcel->first_head, parcel->length);
}

void parcel_add_payload(Parcel *parcel, const void *bytes, size_t count) {
    parcel->label.payload_bytes += count;
    if (count <= PARCEL_MOST_COPIED) {
        parcel_add(parcel, bytes, count);
        return;
    }
    parcel->label.has_bodies = true;
    parcel->bodies = memory_resize(parcel->bodies, (parcel->body_count + 1) * sizeof *parcel->bodies);
    parcel->bodies[parcel->body_count++] = (gears_view){(void *)bytes, count};
}

void inbound_read_payload(Inbound *inbound, void *bytes, size_t count) {
    if (count <= PARCEL_MOST_COPIED)
        inbound_read(inbound, bytes, count);
    else
        link_receive_body(inbound->rank, bytes, count, &inbound->transfer);
}

void parcel_add_failure(Parcel *parcel, const Failure *failure) {
    parcel_add_number(parcel, failure ? failure->status : GEARS_OK);
    if (!failure) return;
    parcel_add_number(parcel, strlen(failure->reason));
    parcel_add_text(parcel, failure->message);
}

Failure *inbound_read_failure(Inbound *inbound) {
    static const char prefix[] = "rank ";
    const gears_status status = (gears_status)inbound_read_number(inbound);
    if (!status) return NULL;
    const size_t reason_bytes = inbound_read_number(inbound);
    const char *message = inbound_read_text(inbound);
    /* A failure that has passed through several ranks names the first. */
    Failure *failure = strncmp(message, prefix, strlen(prefix))
                           ? failure_new(status, NULL, "%s%d: %s", prefix, inbound->rank, message)
                           : failure_new(status, NULL, "%s", message);
    failure->reason = failure->message + strlen(failure->message) - reason_bytes;
    return failure;
}

void parcel_seal(Parcel *parcel) {
    static _Atomic(uint64_t) traced;
    Label *label = &parcel->label;
    if (trace_is_on() && parcel_keeps_order(label->kind)) {
        label->trace_id = ++traced * (uint64_t)job.rank_count + (uint64_t)job.rank;
        trace_send(label->trace_id, parcel->rank, label->payload_bytes);
        parcel_add(parcel, label, sizeof *label);
    }
    *parcel->head = (char)(label->kind | (label->has_bodies ? LABEL_HAS_BODIES : 0) |
                           (label->trace_id ? LABEL_IS_TRACED : 0));
}

void inbound_start(Inbound *inbound, int rank, const char *head, size_t count) {
    inbound->rank = rank;
    inbound->unread = head + 1;
    inbound->label = (Label){(ParcelKind)(*head & LABEL_KIND), *head & LABEL_HAS_BODIES, 0, 0};
    if (*head & LABEL_IS_TRACED) memcpy(&inbound->label, head + count - sizeof(Label), sizeof(Label));
}
