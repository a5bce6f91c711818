#include "remote/wire/message.h"

#include "base/memory.h"
#include "remote/wire/job.h"
#include "trace/trace.h"

enum { LABEL_KIND = 0x0f, LABEL_HAS_BODIES = 0x10, LABEL_IS_TRACED = 0x20 };

void message_start(Message *message, int rank, MessageKind kind, void (*sent)(RequestGroup *requests)) {
    message->requests = request_group_new(sent);
    message->rank = rank;
    memset(&message->label, 0, sizeof message->label);
    message->label.kind = kind;
    message->header = message->inline_header;
    message->length = 1;
    message->capacity = sizeof message->inline_header;
    message->bodies = NULL;
    message->body_count = 0;
}

void message_clear(Message *message) {
    if (message->header != message->inline_header) memory_free(message->header);
    if (message->bodies) memory_free(message->bodies);
}

static void free_message(RequestGroup *requests) {
    Message *message = CONTAINER_OF(requests, Message, requests);
    message_clear(message);
    memory_free(message);
}

Message *message_new(int rank, MessageKind kind) {
    Message *message = memory_resize(NULL, sizeof *message);
    message_start(message, rank, kind, free_message);
    return message;
}

void message_grow(Message *message, size_t bytes) {
    const bool is_first = message->header == message->inline_header;
    message->capacity = 2 * message->length + bytes;
    message->header = memory_resize(is_first ? NULL : message->header, message->capacity);
    if (is_first) memcpy(message->header, message->inline_header, message->length);
}

void message_add_payload(Message *message, const void *bytes, size_t count) {
    message->label.payload_bytes += count;
    if (count <= MESSAGE_MOST_COPIED) {
        message_add(message, bytes, count);
        return;
    }
    message->label.has_bodies = true;
    message->bodies = memory_resize(message->bodies, (message->body_count + 1) * sizeof *message->bodies);
    message->bodies[message->body_count++] = (gears_view){(void *)bytes, count};
}

void inbound_read_payload(Inbound *inbound, void *bytes, size_t count) {
    if (count <= MESSAGE_MOST_COPIED)
        inbound_read(inbound, bytes, count);
    else
        link_receive_body(inbound->rank, bytes, count, &inbound->requests);
}

void message_add_failure(Message *message, const Failure *failure) {
    message_add_number(message, failure ? failure->status : GEARS_OK);
    if (!failure) return;
    message_add_number(message, strlen(failure->reason));
    message_add_text(message, failure->message);
}

/* A failure that has passed through several ranks names the first. */
static Failure *failure_from_rank(int rank, gears_status status, const char *text, size_t reason_bytes) {
    static const char prefix[] = "rank ";
    Failure *failure = strncmp(text, prefix, strlen(prefix))
                           ? failure_new(status, NULL, "%s%d: %s", prefix, rank, text)
                           : failure_new(status, NULL, "%s", text);
    failure->reason = failure->message + strlen(failure->message) - reason_bytes;
    return failure;
}

Failure *inbound_read_failure(Inbound *inbound) {
    const gears_status status = (gears_status)inbound_read_number(inbound);
    if (!status) return NULL;
    const size_t reason_bytes = inbound_read_number(inbound);
    return failure_from_rank(inbound->rank, status, inbound_read_text(inbound), reason_bytes);
}

Failure *failure_as_received(const Failure *failure) {
    return failure_from_rank(job.rank, failure->status, failure->message, strlen(failure->reason));
}

void message_seal(Message *message) {
    static _Atomic(uint64_t) traced;
    MessageLabel *label = &message->label;
    if (trace_is_on() && message_keeps_order(label->kind)) {
        label->trace_id = ++traced * (uint64_t)job.rank_count + (uint64_t)job.rank;
        trace_send(label->trace_id, message->rank, label->payload_bytes);
        message_add(message, label, sizeof *label);
    }
    *message->header = (char)(label->kind | (label->has_bodies ? LABEL_HAS_BODIES : 0) |
                              (label->trace_id ? LABEL_IS_TRACED : 0));
}

void inbound_start(Inbound *inbound, int rank, const char *header, size_t count) {
    inbound->rank = rank;
    inbound->unread = header + 1;
    inbound->label = (MessageLabel){(MessageKind)(*header & LABEL_KIND), *header & LABEL_HAS_BODIES, 0, 0};
    if (*header & LABEL_IS_TRACED)
        memcpy(&inbound->label, header + count - sizeof(MessageLabel), sizeof(MessageLabel));
}
