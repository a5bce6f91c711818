/* An item is what a put adds to the queue of a key. Any thread may call. */
#ifndef GEARS_REMOTE_ITEM_H
#define GEARS_REMOTE_ITEM_H

#include "context/submit/named.h"

/* An item's message has its size and these marks in one number, the key, the type, a failure if it is so
 * marked, and the payload. */
enum {
    ITEM_REPLACES_HEAD = 1,
    ITEM_IS_READ_ONLY = 2,
    ITEM_IS_ANSWER = 4,
    ITEM_HAS_FAILURE = 8,
    ITEM_IS_REFUSAL = 16, /* the failure is sent in place of the item; otherwise it poisons the item */
    ITEM_MARK_BITS = 5
};

/* What it takes of the window: its bytes, and room for the receiver's records. */
static inline size_t item_charge(size_t bytes, size_t key_length) { return bytes + key_length + 512; }

static inline gears_type item_type(const Resolved *resolved) {
    return resolved->data ? data_type(resolved->data) : (gears_type){.size = 1};
}

static inline Delivery item_delivery(unsigned marks) {
    return (Delivery){.is_answer = marks & ITEM_IS_ANSWER,
                      .is_read_only = marks & ITEM_IS_READ_ONLY,
                      .replaces_head = marks & ITEM_REPLACES_HEAD};
}

/* Adds a data gear from receive_buffers_new_data to a key of this rank. Takes over one keep and the failure.
 * `failure` and `receipt` may be NULL. */
void item_deliver(const char *key, Data *data, unsigned marks, Failure *failure, Event *receipt);

/* An update may drop a wrap whose value is on a device. This starts its writeback, for a caller that is not
 * in a gear. */
void item_write_back_wraps(void);

#endif
