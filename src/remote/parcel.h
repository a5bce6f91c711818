/* Messages between ranks. A parcel has a head of fields, which the reader takes in the order they were added;
 * large payloads travel behind it as bodies, straight from and to the data gears' memory. Every rank runs the
 * same binary, so fields are plain bytes. Heads are kept short, as each cache line delays a message. */
#ifndef GEARS_PARCEL_H
#define GEARS_PARCEL_H

#include "remote/link.h"

#include <string.h>

typedef enum ParcelKind {
    /* These take effect in the order they were sent, and show in the trace. */
    PARCEL_ITEM,
    PARCEL_ASK,
    PARCEL_WITHDRAW,
    PARCEL_CALL,
    PARCEL_RESULT,
    PARCEL_FOREWARNING,
    /* These take effect on sight. */
    PARCEL_CREDIT,
    PARCEL_OFFER,
    PARCEL_PULL,
    PARCEL_EXIT,
    PARCEL_KINDS
} ParcelKind;

static inline bool parcel_keeps_order(ParcelKind kind) { return kind < PARCEL_CREDIT; }

/* Larger payloads are bodies. */
enum { PARCEL_MOST_COPIED = 3072 };

enum { MOST_NUMBER_BYTES = 10 };

typedef struct Label {
    ParcelKind kind;
    bool has_bodies;
    uint64_t trace_id; /* 0 if it is not traced */
    size_t payload_bytes;
} Label;

/* See post.h. */
typedef struct Errand {
    struct Errand *next;
    void (*run)(struct Errand *errand);
} Errand;

typedef struct Parcel {
    Transfer transfer;
    Errand errand; /* for whoever takes it to the desk */
    int rank;
    Label label;
    char *head; /* begins with a byte for the label; its other members go at the end, if it is traced */
    size_t length, capacity;
    gears_view *bodies;
    size_t body_count;
    char first_head[176];
} Parcel;

/* `sent` is called when the parcel has left, and must see to parcel_clear. */
void parcel_start(Parcel *parcel, int rank, ParcelKind kind, void (*sent)(Transfer *transfer));
void parcel_clear(Parcel *parcel);

/* One that frees itself once it has left. */
Parcel *parcel_new(int rank, ParcelKind kind);

void parcel_grow(Parcel *parcel, size_t bytes);

/* Where the next field goes, with room for `count` bytes. */
ALWAYS_INLINE char *parcel_room(Parcel *parcel, size_t count) {
    if (UNLIKELY(count > parcel->capacity - parcel->length)) parcel_grow(parcel, count);
    return parcel->head + parcel->length;
}

ALWAYS_INLINE void parcel_add(Parcel *parcel, const void *bytes, size_t count) {
    char *room = parcel_room(parcel, count);
    parcel->length += count;
    if (count) memcpy(room, bytes, count);
}

/* Seven bits a byte. */
ALWAYS_INLINE void parcel_add_number(Parcel *parcel, uint64_t number) {
    char *room = parcel_room(parcel, MOST_NUMBER_BYTES);
    size_t count = 0;
    for (; number >= 0x80; number >>= 7) room[count++] = (char)(number | 0x80);
    room[count++] = (char)number;
    parcel->length += count;
}

/* Its length goes first, so that the reader need not search for its end. */
static inline void parcel_add_counted_text(Parcel *parcel, const char *text, size_t length) {
    parcel_add_number(parcel, length);
    if (length) parcel_add(parcel, text, length + 1);
}

static inline void parcel_add_text(Parcel *parcel, const char *text) {
    parcel_add_counted_text(parcel, text, strlen(text));
}

void parcel_add_payload(Parcel *parcel, const void *bytes, size_t count);

/* Accepts NULL. */
void parcel_add_failure(Parcel *parcel, const Failure *failure);

/* After the last field, on the thread that the trace should show as the sender. */
void parcel_seal(Parcel *parcel);

/* A parcel at the other end. */
typedef struct Inbound {
    Transfer transfer;
    struct Inbound *next;
    int rank;
    Label label;
    const char *unread;
    void *state; /* from opening it to delivering it */
} Inbound;

/* Starts to read the head of `count` bytes. */
void inbound_start(Inbound *inbound, int rank, const char *head, size_t count);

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

/* These last as long as the parcel. */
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

#endif
