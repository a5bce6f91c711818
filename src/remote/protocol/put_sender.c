#include "remote/protocol/put_sender.h"

#include "base/containers/list.h"
#include "base/containers/name_table.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "context/frame/borrow.h"
#include "remote/protocol/backlog.h"
#include "remote/protocol/put_self.h"
#include "remote/protocol/transfer.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "scheduler/exec/run.h"
#include "trace/trace.h"

#include <stdlib.h>

enum { FIRST_OFFER_LIMIT = 256, USUAL_KEY_BYTES = 64 };

typedef struct PutQueue PutQueue;

typedef struct RemotePut {
    Message message;
    Transfer transfer;   /* with no call if the value was copied at the put */
    DeferredOp readying; /* the message's own DeferredOp adds it to its queue */
    struct RemotePut *next;
    PutQueue *queue;
    void *copy; /* of the body, once the claim has been released */
    size_t charge, key_length;
    unsigned marks;
    bool is_ready;
    char key[];
} RemotePut;

typedef QUEUE_OF(PutQueue) PutQueues;

struct PutQueue {
    Name name; /* the rank and the key */
    RemotePut *first, *last;
    PutQueues *blocked_in; /* or NULL */
    struct PutQueue *next, **link;
};

typedef struct Destination {
    size_t charged, offer_count, offer_limit;
    PutQueues offered, unoffered;
    atomic_bool is_full; /* a hint, for any thread */
} Destination;

static Destination *destinations;
static NameTable queues;
static _Atomic(RemotePut *) spare_put; /* saves most small puts a malloc */

/* ---- Queues ---- */

static bool is_update(const RemotePut *put) { return put->marks & ITEM_REPLACES_HEAD; }
static Destination *destination_of(const PutQueue *queue) { return &destinations[queue->name.number]; }
static bool has_room(const Destination *destination) { return destination->charged < job.window; }

static void set_charged(Destination *destination, size_t charged) {
    destination->charged = charged;
    atomic_store_explicit(&destination->is_full, !has_room(destination), memory_order_relaxed);
}

static void block_in(PutQueue *queue, PutQueues *list) {
    Destination *destination = destination_of(queue);
    if (queue->blocked_in) QUEUE_LEAVE(queue->blocked_in, queue);
    destination->offer_count -= queue->blocked_in == &destination->offered;
    destination->offer_count += list == &destination->offered;
    queue->blocked_in = list;
    if (list) QUEUE_APPEND(list, queue);
}

static void send_put(RemotePut *put) {
    Destination *destination = &destinations[put->message.rank];
    set_charged(destination, destination->charged + put->charge);
    transport_send(&put->message);
}

static RemotePut *pop_first(PutQueue *queue) {
    RemotePut *put = queue->first;
    queue->first = put->next;
    block_in(queue, NULL);
    return put;
}

/* After a queue's first put has changed. */
static void settle(PutQueue *queue) {
    if (!queue->first)
        name_table_remove(&queues, &queue->name);
    else if (queue->first->is_ready && !queue->blocked_in)
        block_in(queue, &destination_of(queue)->unoffered);
}

static void send_first(PutQueue *queue) {
    send_put(pop_first(queue));
    settle(queue);
}

static PutQueue *first_blocked(Destination *destination) {
    return destination->offered.first ? destination->offered.first : destination->unoffered.first;
}

/* Sends and offers what it can, which restores the invariant. */
static void serve(Destination *destination) {
    for (PutQueue *queue; has_room(destination) && (queue = first_blocked(destination));) send_first(queue);
    for (PutQueue *queue;
         destination->offer_count < destination->offer_limit && (queue = destination->unoffered.first);) {
        block_in(queue, &destination->offered);
        transport_send_control((int)queue->name.number, MESSAGE_OFFER, is_update(queue->first),
                               queue->name.text);
    }
}

static void advance(PutQueue *queue) {
    Destination *destination = destination_of(queue);
    settle(queue);
    serve(destination);
}

static void enqueue(DeferredOp *deferred) {
    RemotePut *put = CONTAINER_OF(deferred, RemotePut, message.deferred);
    const int rank = put->message.rank;
    if (is_update(put)) backlog_flush((RankKey){rank, put->key});
    if (put->is_ready && has_room(&destinations[rank]) &&
        !name_table_find(&queues, (uint64_t)rank, put->key)) {
        send_put(put);
        return;
    }
    PutQueue *queue = put->queue = name_table_get(&queues, (uint64_t)rank, put->key, sizeof *queue);
    *(queue->first ? &queue->last->next : &queue->first) = put;
    queue->last = put;
    advance(queue);
}

static void become_ready(DeferredOp *deferred) {
    RemotePut *put = CONTAINER_OF(deferred, RemotePut, readying);
    put->is_ready = true;
    advance(put->queue);
}

void put_sender_take_credit(Inbound *inbound) {
    Destination *destination = &destinations[inbound->rank];
    set_charged(destination, destination->charged - inbound_read_number(inbound));
    serve(destination);
}

/* If the queue is no longer offered, one of its items crossed the pull on the way, and serves as the
 * answer. */
void put_sender_take_pull(Inbound *inbound) {
    Destination *destination = &destinations[inbound->rank];
    inbound_read_number(inbound);
    PutQueue *queue = name_table_find(&queues, (uint64_t)inbound->rank, inbound_read_text(inbound));
    if (!queue || queue->blocked_in != &destination->offered) return;
    send_first(queue);
    serve(destination);
}

void put_sender_flush_updates(RankKey address) {
    PutQueue *queue = name_table_find(&queues, (uint64_t)address.rank, address.key);
    size_t count = 0, through_last_update = 0;
    for (const RemotePut *put = queue ? queue->first : NULL; put && put->is_ready; put = put->next) {
        count++;
        if (is_update(put)) through_last_update = count;
    }
    if (!through_last_update) return;
    while (through_last_update--) send_put(pop_first(queue));
    advance(queue);
}

/* ---- Making puts ---- */

static const char *function_of(unsigned marks) {
    return marks & ITEM_REPLACES_HEAD ? "gears_update" : "gears_put";
}

static unsigned marks_of(const Resolved *resolved) {
    return resolved_is_read_only(resolved) ? ITEM_IS_READ_ONLY : 0;
}

static bool has_usual_size(size_t key_length) { return key_length < USUAL_KEY_BYTES; }

static void end_put(RequestGroup *requests) {
    RemotePut *put = CONTAINER_OF(requests, RemotePut, message.requests);
    if (put->transfer.call) transfer_conclude(&put->transfer, NULL);
    message_clear(&put->message);
    if (put->copy) free(put->copy);
    if (has_usual_size(put->key_length)) put = atomic_exchange(&spare_put, put);
    if (put) memory_free(put);
}

/* Field by field, because gcc would clear it with a slow `rep stos`. */
static RemotePut *put_new(RankKey address, unsigned marks) {
    const size_t key_length = strlen(address.key);
    RemotePut *put = has_usual_size(key_length) ? atomic_exchange(&spare_put, NULL) : NULL;
    if (!put) put = memory_resize(NULL, sizeof *put + larger_size(key_length + 1, USUAL_KEY_BYTES));
    message_start(&put->message, address.rank, MESSAGE_ITEM, end_put);
    put->transfer.call = NULL;
    put->next = NULL;
    put->copy = NULL;
    put->key_length = key_length;
    put->marks = marks;
    put->is_ready = false;
    memcpy(put->key, address.key, key_length + 1);
    return put;
}

static void pack(RemotePut *put, const Resolved *resolved, const Failure *failure) {
    const gears_type type = item_type(resolved);
    Message *message = &put->message;
    put->charge = item_charge(resolved->bytes, put->key_length);
    message_add_number(message,
                       resolved->bytes << ITEM_MARK_BITS | put->marks | (failure ? ITEM_HAS_FAILURE : 0));
    message_add_counted_text(message, put->key, put->key_length);
    message_add_type(message, &type);
    if (failure) message_add_failure(message, failure);
    message_add_payload(message, resolved->address, resolved->bytes);
    message_seal(message);
}

static void depart(Transfer *transfer, Failure *failure) {
    RemotePut *put = CONTAINER_OF(transfer, RemotePut, transfer);
    const Resolved value = transfer_value(transfer);
    if (!failure) failure = transfer_find_poison(transfer);
    pack(put, &value, failure);
    failure_release(failure);
    transport_defer(&put->readying, become_ready);
}

static void send_now(RemotePut *put, const Resolved *resolved, const Failure *failure) {
    pack(put, resolved, failure);
    put->is_ready = true;
    transport_defer(&put->message.deferred, enqueue);
}

static void send_when_ready(RemotePut *put, const Resolved *resolved, const gears_site *site, Task *parent) {
    put->transfer.depart = depart;
    const gears_gear *gear = transfer_gear(function_of(put->marks), GEARS_IN);
    const PendingCall pending_call = transfer_make_call(&put->transfer, gear, site, resolved, parent);
    transport_defer(&put->message.deferred, enqueue);
    pending_call_submit(&thread_current()->local, pending_call);
}

static bool is_exclusive(Local *local, const Resolved *resolved) {
    if (!resolved->data) return true;
    const gears_argument argument = {
        .address = resolved->address,
        .parameter = resolved->source ? (unsigned)(resolved->source - local->frame->holds) + 1 : 0};
    Resolved borrowed;
    return borrow_find(local, local->frame, &argument, GEARS_IN, TO_BORROW, &borrowed);
}

/* A small value that no task can be writing is copied into its message, if that can leave at once. */
static bool may_copy(Local *local, int rank, const Resolved *resolved) {
    return resolved->bytes <= MESSAGE_MOST_COPIED && !job.is_funnelled &&
           !atomic_load_explicit(&destinations[rank].is_full, memory_order_relaxed) &&
           is_exclusive(local, resolved);
}

static void put_here(const char *key, const Resolved *resolved, unsigned marks) {
    const Delivery delivery = item_delivery(marks);
    if (trace_is_on()) trace_put(key, resolved->data);
    named_deliver(&thread_current()->local, key, resolved, &delivery);
}

/* An iterated gear or a meta gear, which has no children and no scope for its parameters. */
static bool is_in_leaf(void) { return run_current(thread_current())->state.is_leaf; }

static Failure *check_put(RankKey address, const Resolved *resolved, const char *function,
                          const gears_site *site) {
    Failure *failure = job_check_rank(address.rank, site, function);
    if (!failure && resolved->source && is_in_leaf())
        failure = failure_new(GEARS_MISUSE, site,
                              "%s to \"%s\": an iterated gear cannot put its parameter to a rank; put a copy",
                              function, address.key);
    if (!failure && resolved->data && data_type(resolved->data).has_pointers)
        failure = failure_new(GEARS_MISUSE, site,
                              "%s to \"%s\": the elements hold pointers, which mean nothing on another rank",
                              function, address.key);
    return failure;
}

/* A put that cannot be made at once is a child of its task, so that gears_wait waits for it. */
static Task *count_as_child(Local *local) {
    return is_in_leaf() ? NULL : frame_count_child(local, local->frame);
}

Failure *put_sender_put(const char *key, const Resolved *resolved, bool replaces_head, gears_site site) {
    Local *local = &thread_current()->local;
    const RankKey address = key_parse(key);
    const unsigned marks = marks_of(resolved) | (replaces_head ? ITEM_REPLACES_HEAD : 0);
    if (address.key == key) { /* a plain key that happens to begin with the mark */
        put_here(key, resolved, marks);
        return NULL;
    }
    Failure *failure = check_put(address, resolved, function_of(marks), &site);
    if (failure) return failure;
    if (address.rank == job.rank && is_exclusive(local, resolved))
        put_self_now(address.key, resolved, marks);
    else if (address.rank == job.rank)
        put_self_when_ready(address.key, resolved, marks, transfer_gear(function_of(marks), GEARS_IN),
                            marshal_intern_site(site), count_as_child(local));
    else if (may_copy(local, address.rank, resolved))
        send_now(put_new(address, marks), resolved, NULL);
    else
        send_when_ready(put_new(address, marks), resolved, marshal_intern_site(site), count_as_child(local));
    return NULL;
}

void put_sender_answer(RankKey address, const Resolved *resolved, const gears_site *site) {
    const unsigned marks = marks_of(resolved) | ITEM_IS_ANSWER;
    if (address.rank == job.rank)
        put_here(address.key, resolved, marks);
    else
        send_when_ready(put_new(address, marks), resolved, site, NULL);
}

void put_sender_refuse(RankKey address, Failure *failure) {
    const Resolved nothing = {0};
    if (address.rank == job.rank) {
        named_deliver(&thread_current()->local, address.key, &nothing,
                      &(Delivery){.refusal = failure, .is_answer = true});
        return;
    }
    send_now(put_new(address, ITEM_IS_ANSWER | ITEM_IS_REFUSAL), &nothing, failure);
    failure_release(failure);
}

/* ---- When the job would stall ---- */

/* Stops at the first for which `visit` gives true. */
static bool any_blocked_claim(bool (*visit)(RemotePut *put)) {
    for (Destination *destination = destinations; queues.count && destination < destinations + job.rank_count;
         destination++)
        for (int list = 0; list < 2; list++)
            for (PutQueue *queue = list ? destination->unoffered.first : destination->offered.first; queue;
                 queue = queue->next)
                for (RemotePut *put = queue->first; put; put = put->next)
                    if (put->is_ready && put->transfer.call && visit(put)) return true;
    return false;
}

static bool stop_at(RemotePut *put) { return put; }

static bool release_claim(RemotePut *put) {
    gears_view *body = put->message.bodies;
    if (body) {
        put->copy = malloc(body->bytes);
        if (!put->copy)
            job_abort("cannot allocate %zu bytes to hold back a put to \"%s\" of rank %d", body->bytes,
                      put->key, put->message.rank);
        body->address = memcpy(put->copy, body->address, body->bytes);
    }
    transfer_conclude(&put->transfer, NULL);
    return false;
}

bool put_sender_holds_claims(void) { return any_blocked_claim(stop_at); }
void put_sender_release_claims(void) { any_blocked_claim(release_claim); }

bool put_sender_has_unoffered(void) {
    for (const Destination *destination = destinations;
         queues.count && destination < destinations + job.rank_count; destination++)
        if (destination->unoffered.first) return true;
    return false;
}

void put_sender_offer_more(void) {
    for (Destination *destination = destinations; destination < destinations + job.rank_count;
         destination++) {
        if (destination->unoffered.first) destination->offer_limit *= 2;
        serve(destination);
    }
}

void put_sender_open(void) {
    destinations = memory_new((size_t)job.rank_count * sizeof *destinations);
    for (Destination *destination = destinations; destination < destinations + job.rank_count; destination++)
        destination->offer_limit = FIRST_OFFER_LIMIT;
}

/* Puts that are still blocked were never asked for, and are dropped. */
void put_sender_close(void) {
    for (Destination *destination = destinations; destination < destinations + job.rank_count; destination++)
        for (PutQueue *queue; (queue = first_blocked(destination)); settle(queue))
            end_put(&pop_first(queue)->message.requests);
    memory_free(destinations);
    destinations = NULL;
}
