#include "remote/wire/transport.h"

#include "base/clock.h"
#include "base/memory.h"
#include "remote/wire/job.h"
#include "trace/trace.h"

/* Messages from one rank that wait for their bodies, or for those of earlier ones. */
typedef struct Inbox {
    Inbound *first, *last;
} Inbox;

static struct {
    APART atomic_bool is_locked;
    _Atomic(DeferredOp *) deferred; /* newest first */
    atomic_bool has_moved;
    _Atomic(uint64_t) last_moved;
    const MessageHandler *handlers;
    Inbox *inboxes; /* NULL while it is closed */
    uint64_t sent, received;
} transport;

void transport_open(const MessageHandler handlers[MESSAGE_KINDS]) {
    transport.handlers = handlers;
    transport.inboxes = memory_new((size_t)job.rank_count * sizeof(Inbox));
    transport.sent = transport.received = 0;
}

void transport_close(void) {
    memory_free(transport.inboxes);
    transport.inboxes = NULL;
}

/* The clock is read by the next caller of transport_last_moved, so that it does not delay a message. */
static void note_movement(void) { atomic_store_explicit(&transport.has_moved, true, memory_order_relaxed); }

uint64_t transport_last_moved(void) {
    if (atomic_load_explicit(&transport.has_moved, memory_order_relaxed)) {
        transport.last_moved = clock_ticks();
        transport.has_moved = false;
    }
    return transport.last_moved;
}

/* ---- The lock ---- */

bool transport_has_deferred(void) { return transport.deferred && !job.is_exiting; }

bool transport_is_locked(void) { return transport.is_locked; }

static void run_deferred(void) {
    while (transport_has_deferred()) {
        DeferredOp *oldest = NULL;
        for (DeferredOp *deferred = atomic_exchange(&transport.deferred, NULL), *next; deferred;
             deferred = next) {
            next = deferred->next;
            deferred->next = oldest;
            oldest = deferred;
        }
        for (DeferredOp *next; oldest; oldest = next) {
            next = oldest->next;
            oldest->run(oldest);
        }
    }
}

bool transport_try_lock(void) {
    return job_may_use_link() && !transport.is_locked && !atomic_exchange(&transport.is_locked, true);
}

void transport_lock(void) {
    while (!transport_try_lock()) sched_yield();
}

void transport_unlock(void) {
    do {
        run_deferred();
        transport.is_locked = false;
    } while (transport_has_deferred() && transport_try_lock());
}

void transport_defer(DeferredOp *deferred, void (*run)(DeferredOp *deferred)) {
    if (!transport.deferred && !job.is_exiting && transport_try_lock()) {
        run(deferred);
        transport_unlock();
        return;
    }
    deferred->run = run;
    deferred->next = atomic_load_explicit(&transport.deferred, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&transport.deferred, &deferred->next, deferred)) {
    }
    if (transport_try_lock()) transport_unlock();
}

/* ---- Sending ---- */

void transport_send(Message *message) {
    transport.sent++;
    link_send_header(message->rank, message->header, message->length, &message->requests);
    for (size_t index = 0; index < message->body_count; index++) {
        const gears_view *body = &message->bodies[index];
        link_send_body(message->rank, body->address, body->bytes, &message->requests);
    }
    note_movement();
    request_group_seal(&message->requests);
}

static void send_deferred(DeferredOp *deferred) { transport_send(CONTAINER_OF(deferred, Message, deferred)); }

void transport_send_deferred(Message *message) { transport_defer(&message->deferred, send_deferred); }

void transport_send_control(int rank, MessageKind kind, size_t number, const char *text) {
    Message *message = message_new(rank, kind);
    message_add_number(message, number);
    message_add_text(message, text);
    message_seal(message);
    transport_send(message);
}

/* ---- Receiving ---- */

static void deliver(Inbound *inbound) {
    const MessageLabel *label = &inbound->label;
    const bool is_traced = label->trace_id && trace_is_on();
    if (is_traced) trace_receive_begin(label->trace_id, inbound->rank, label->payload_bytes);
    if (!job.is_exiting) transport.handlers[label->kind].deliver(inbound);
    if (is_traced) trace_receive_end();
    transport.received++;
}

static void deliver_in_order(RequestGroup *requests) {
    Inbox *inbox = &transport.inboxes[CONTAINER_OF(requests, Inbound, requests)->rank];
    for (Inbound *inbound; (inbound = inbox->first) && !inbound->requests.unfinished;) {
        inbox->first = inbound->next;
        deliver(inbound);
        memory_free(inbound);
    }
}

static void open_message(Inbound *inbound) {
    const MessageHandler *handler = &transport.handlers[inbound->label.kind];
    if (handler->open) handler->open(inbound);
}

static void deliver_later(const Inbound *seen, size_t unread_bytes) {
    Inbound *inbound = memory_resize(NULL, sizeof *inbound + unread_bytes);
    *inbound =
        (Inbound){.requests = request_group_new(deliver_in_order), .rank = seen->rank, .label = seen->label};
    inbound->unread = memcpy(inbound + 1, seen->unread, unread_bytes);
    open_message(inbound);
    Inbox *inbox = &transport.inboxes[inbound->rank];
    *(inbox->first ? &inbox->last->next : &inbox->first) = inbound;
    inbox->last = inbound;
    request_group_seal(&inbound->requests);
}

static void receive(int rank, const void *bytes, size_t count) {
    Inbound inbound;
    inbound_start(&inbound, rank, bytes, count);
    if (inbound.label.has_bodies ||
        (message_keeps_order(inbound.label.kind) && transport.inboxes[rank].first)) {
        deliver_later(&inbound, count - 1);
        return;
    }
    open_message(&inbound);
    deliver(&inbound);
}

bool transport_poll(void) {
    const bool has_moved = transport.inboxes && link_poll(receive);
    if (has_moved) note_movement();
    return has_moved;
}

bool transport_is_idle(void) { return !transport_has_deferred() && !link_is_busy(); }
uint64_t transport_sent_count(void) { return transport.sent; }
uint64_t transport_received_count(void) { return transport.received; }
