/* Builds and parses the messages between ranks. A message has a header of fields, which are read in the order
 * they were added. Large payloads follow it as bodies, straight from and to the data gears' memory. Every
 * rank runs the same binary, so fields are plain bytes. Headers are kept short, as each cache line adds
 * latency. */
#ifndef GEARS_REMOTE_MESSAGE_H
#define GEARS_REMOTE_MESSAGE_H

#include "remote/wire/link.h"

#include <string.h>

typedef enum MessageKind {
    /* These take effect in the order they were sent, and show in the trace. */
    MESSAGE_ITEM,
    MESSAGE_TAKE,
    MESSAGE_CANCEL_TAKE,
    MESSAGE_CALL,
    MESSAGE_RESULT,
    MESSAGE_FAIL_FAST,
    /* These take effect as soon as they arrive. */
    MESSAGE_CREDIT,
    MESSAGE_OFFER,
    MESSAGE_PULL,
    MESSAGE_EXIT,
    MESSAGE_KINDS
} MessageKind;

static inline bool message_keeps_order(MessageKind kind) { return kind < MESSAGE_CREDIT; }

/* Larger payloads are bodies. */
enum { MESSAGE_MOST_COPIED = 3072 };

enum { MOST_NUMBER_BYTES = 10 };

typedef struct MessageLabel {
    MessageKind kind;
    bool has_bodies;
    uint64_t trace_id; /* 0 if it is not traced */
    size_t payload_bytes;
} MessageLabel;

/* Work that waits for the transport lock; see transport.h. */
typedef struct DeferredOp {
    struct DeferredOp *next;
    void (*run)(struct DeferredOp *deferred);
} DeferredOp;

typedef struct Message {
    RequestGroup requests;
    DeferredOp deferred; /* for its owner to pass to transport_defer */
    int rank;
    MessageLabel label;
    char *header; /* begins with a byte for the label; its other members go at the end, if it is traced */
    size_t length, capacity;
    gears_view *bodies;
    size_t body_count;
    char inline_header[176];
} Message;

/* `sent` is called when the message has left, and must call message_clear. */
void message_start(Message *message, int rank, MessageKind kind, void (*sent)(RequestGroup *requests));
void message_clear(Message *message);

/* One that frees itself once it has left. */
Message *message_new(int rank, MessageKind kind);

void message_grow(Message *message, size_t bytes);

/* Where the next field goes, with room for `count` bytes. */
ALWAYS_INLINE char *message_room(Message *message, size_t count) {
    if (UNLIKELY(count > message->capacity - message->length)) message_grow(message, count);
    return message->header + message->length;
}

ALWAYS_INLINE void message_add(Message *message, const void *bytes, size_t count) {
    char *room = message_room(message, count);
    message->length += count;
    if (count) memcpy(room, bytes, count);
}

/* Seven bits a byte. */
ALWAYS_INLINE void message_add_number(Message *message, uint64_t number) {
    char *room = message_room(message, MOST_NUMBER_BYTES);
    size_t count = 0;
    for (; number >= 0x80; number >>= 7) room[count++] = (char)(number | 0x80);
    room[count++] = (char)number;
    message->length += count;
}

/* Its length goes first, so that the reader need not search for its end. */
static inline void message_add_counted_text(Message *message, const char *text, size_t length) {
    message_add_number(message, length);
    if (length) message_add(message, text, length + 1);
}

static inline void message_add_text(Message *message, const char *text) {
    message_add_counted_text(message, text, strlen(text));
}

void message_add_payload(Message *message, const void *bytes, size_t count);

/* Accepts NULL. */
void message_add_failure(Message *message, const Failure *failure);

/* After the last field, on the thread that the trace should show as the sender. */
void message_seal(Message *message);

/* A received message. */
typedef struct Inbound {
    RequestGroup requests;
    struct Inbound *next;
    int rank;
    MessageLabel label;
    const char *unread;
    void *state; /* from opening it to delivering it */
} Inbound;

/* Starts to read a header of `count` bytes. */
void inbound_start(Inbound *inbound, int rank, const char *header, size_t count);

static inline void inbound_read(Inbound *inbound, void *bytes, size_t count) {
    if (count) memcpy(bytes, inbound->unread, count);
    inbound->unread += count;
}

static inline uint64_t inbound_read_number(Inbound *inbound) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t byte = (uint8_t)*inbound->unread++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return number;
    }
}

/* These last as long as the message. */
static inline const char *inbound_read_counted_text(Inbound *inbound, size_t *length) {
    *length = inbound_read_number(inbound);
    if (!*length) return "";
    inbound->unread += *length + 1;
    return inbound->unread - *length - 1;
}

static inline const char *inbound_read_text(Inbound *inbound) {
    return inbound_read_counted_text(inbound, &(size_t){0});
}

/* Only while it is being opened. The bytes are there when it is delivered. */
void inbound_read_payload(Inbound *inbound, void *bytes, size_t count);

/* A failure of this rank's own, whose message names the sender; or NULL. */
Failure *inbound_read_failure(Inbound *inbound);

/* The new failure that another rank would read, if this one sent it. */
Failure *failure_as_received(const Failure *failure);

#endif
