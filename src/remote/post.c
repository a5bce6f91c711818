#include "remote/post.h"

#include "base/clock.h"
#include "base/memory.h"
#include "remote/job.h"
#include "trace/trace.h"

/* Parcels from one rank that wait for their bodies, or for those of earlier ones. */
typedef struct Inbox {
    Inbound *first, *last;
} Inbox;

static struct {
    APART atomic_bool is_taken;
    _Atomic(Errand *) errands; /* newest first */
    atomic_bool has_moved;
    _Atomic(uint64_t) last_moved;
    const Recipient *recipients;
    Inbox *inboxes; /* NULL while it is closed */
    uint64_t sent, received;
} post;

void post_open(const Recipient recipients[PARCEL_KINDS]) {
    post.recipients = recipients;
    post.inboxes = memory_new((size_t)job.rank_count * sizeof(Inbox));
    post.sent = post.received = 0;
}

void post_close(void) {
    memory_free(post.inboxes);
    post.inboxes = NULL;
}

/* The clock is read by whoever asks next, and so not on a message's way. */
static void note_movement(void) { atomic_store_explicit(&post.has_moved, true, memory_order_relaxed); }

uint64_t post_last_moved(void) {
    if (atomic_load_explicit(&post.has_moved, memory_order_relaxed)) {
        post.last_moved = clock_ticks();
        post.has_moved = false;
    }
    return post.last_moved;
}

/* ---- The desk ---- */

bool post_has_errands(void) { return post.errands && !job.is_exiting; }

bool post_is_attended(void) { return post.is_taken; }

static void run_errands(void) {
    while (post_has_errands()) {
        Errand *oldest = NULL;
        for (Errand *errand = atomic_exchange(&post.errands, NULL), *next; errand; errand = next) {
            next = errand->next;
            errand->next = oldest;
            oldest = errand;
        }
        for (Errand *next; oldest; oldest = next) {
            next = oldest->next;
            oldest->run(oldest);
        }
    }
}

bool post_try_enter(void) {
    return job_may_use_link() && !post.is_taken && !atomic_exchange(&post.is_taken, true);
}

void post_enter(void) {
    while (!post_try_enter()) sched_yield();
}

void post_leave(void) {
    do {
        run_errands();
        post.is_taken = false;
    } while (post_has_errands() && post_try_enter());
}

void post_hand_in(Errand *errand, void (*run)(Errand *errand)) {
    if (!post.errands && !job.is_exiting && post_try_enter()) {
        run(errand);
        post_leave();
        return;
    }
    errand->run = run;
    errand->next = atomic_load_explicit(&post.errands, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&post.errands, &errand->next, errand)) {
    }
    if (post_try_enter()) post_leave();
}

/* ---- Sending ---- */

void post_send(Parcel *parcel) {
    post.sent++;
    link_send_head(parcel->rank, parcel->head, parcel->length, &parcel->transfer);
    for (size_t index = 0; index < parcel->body_count; index++) {
        const gears_view *body = &parcel->bodies[index];
        link_send_body(parcel->rank, body->address, body->bytes, &parcel->transfer);
    }
    note_movement();
    transfer_seal(&parcel->transfer);
}

static void send_as_errand(Errand *errand) { post_send(CONTAINER_OF(errand, Parcel, errand)); }

void post_send_soon(Parcel *parcel) { post_hand_in(&parcel->errand, send_as_errand); }

void post_send_note(int rank, ParcelKind kind, size_t number, const char *text) {
    Parcel *parcel = parcel_new(rank, kind);
    parcel_add_number(parcel, number);
    parcel_add_text(parcel, text);
    parcel_seal(parcel);
    post_send(parcel);
}

/* ---- Receiving ---- */

static void deliver(Inbound *inbound) {
    const Label *label = &inbound->label;
    const bool is_traced = label->trace_id && trace_is_on();
    if (is_traced) trace_receive_begin(label->trace_id, inbound->rank, label->payload_bytes);
    if (!job.is_exiting) post.recipients[label->kind].deliver(inbound);
    if (is_traced) trace_receive_end();
    post.received++;
}

static void deliver_in_order(Transfer *transfer) {
    Inbox *inbox = &post.inboxes[CONTAINER_OF(transfer, Inbound, transfer)->rank];
    for (Inbound *inbound; (inbound = inbox->first) && !inbound->transfer.unfinished;) {
        inbox->first = inbound->next;
        deliver(inbound);
        memory_free(inbound);
    }
}

static void open_parcel(Inbound *inbound) {
    const Recipient *recipient = &post.recipients[inbound->label.kind];
    if (recipient->open) recipient->open(inbound);
}

static void deliver_later(const Inbound *seen, size_t unread_bytes) {
    Inbound *inbound = memory_resize(NULL, sizeof *inbound + unread_bytes);
    *inbound = (Inbound){.transfer = transfer_to(deliver_in_order), .rank = seen->rank, .label = seen->label};
    inbound->unread = memcpy(inbound + 1, seen->unread, unread_bytes);
    open_parcel(inbound);
    Inbox *inbox = &post.inboxes[inbound->rank];
    *(inbox->first ? &inbox->last->next : &inbox->first) = inbound;
    inbox->last = inbound;
    transfer_seal(&inbound->transfer);
}

static void receive(int rank, const void *bytes, size_t count) {
    Inbound inbound;
    inbound_start(&inbound, rank, bytes, count);
    if (inbound.label.has_bodies || (parcel_keeps_order(inbound.label.kind) && post.inboxes[rank].first)) {
        deliver_later(&inbound, count - 1);
        return;
    }
    open_parcel(&inbound);
    deliver(&inbound);
}

bool post_poll(void) {
    const bool has_moved = post.inboxes && link_poll(receive);
    if (has_moved) note_movement();
    return has_moved;
}

bool post_is_clear(void) { return !post_has_errands() && !link_is_busy(); }
uint64_t post_sent_count(void) { return post.sent; }
uint64_t post_received_count(void) { return post.received; }
