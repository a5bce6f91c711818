#include "remote/protocol/put_receiver.h"

#include "base/clock.h"
#include "base/containers/list.h"
#include "base/containers/name_table.h"
#include "base/memory.h"
#include "remote/protocol/item.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "remote/wire/receive_buffers.h"
#include "scheduler/state/thread.h"

enum { CREDITS_A_WINDOW = 4, SPARE_PULLS = 2, REST_AFTER_SWEEP = 8 };

/* It lasts until an item for its key arrives from its sender. */
typedef struct Offer {
    Name name; /* the sender and the key */
    struct Offer *next, **link;
    bool replaces_head, is_pulled;
} Offer;

typedef struct Incoming {
    const char *key;
    size_t charge;
    Data *data;
    Failure *failure;
    unsigned marks;
    bool was_pulled;
} Incoming;

static NameTable offers;
static QUEUE_OF(Offer) offers_by_age;
static size_t unanswered_pulls;
static uint64_t next_sweep;

/* The latest small item keeps a second keep, and a second count on its receipt, until the next poll. So the
 * poller frees it, and its taker does not spend time on that. */
static struct {
    Data *data;
    Event *receipt;
} retained;

/* Any thread changes these, when it signals a receipt. */
static atomic_size_t *owed, unused_pulls;
static atomic_bool is_credit_due;

/* ---- Credit ---- */

/* A receipt's action has the sender in range.offset, the charge in range.bytes, and this as its argument. */
static void *receipt_mark(bool was_pulled) { return (void *)((uintptr_t)job.generation << 1 | was_pulled); }

static void note_use(Local *local, Action *action) {
    (void)local;
    const bool was_pulled = action->argument == receipt_mark(true);
    if (!job.is_open || action->argument != receipt_mark(was_pulled)) return;
    if (was_pulled) unused_pulls--;
    const size_t charge = action->range.bytes,
                 due = atomic_fetch_add(&owed[action->range.offset], charge) + charge;
    if (due >= job.window / CREDITS_A_WINDOW) is_credit_due = true;
}

static Event *receipt_for(Local *local, int sender, const Incoming *item) {
    Action *action = action_new(local, note_use);
    action->range = (Range){NULL, (size_t)sender, item->charge};
    action->argument = receipt_mark(item->was_pulled);
    return &action->event;
}

static void give_credit(void) {
    is_credit_due = false;
    for (int rank = 0; rank < job.rank_count; rank++)
        if (owed[rank] >= job.window / CREDITS_A_WINDOW)
            transport_send_control(rank, MESSAGE_CREDIT, atomic_exchange(&owed[rank], 0), "");
}

/* ---- Offers ---- */

void put_receiver_take_offer(Inbound *inbound) {
    const bool replaces_head = inbound_read_number(inbound);
    Offer *offer =
        name_table_get(&offers, (uint64_t)inbound->rank, inbound_read_text(inbound), sizeof *offer);
    offer->replaces_head = replaces_head;
    QUEUE_APPEND(&offers_by_age, offer);
}

static void remove_offer(Offer *offer) {
    unanswered_pulls -= offer->is_pulled;
    QUEUE_LEAVE(&offers_by_age, offer);
    name_table_remove(&offers, &offer->name);
}

static void pull(Offer *offer) {
    offer->is_pulled = true;
    unanswered_pulls++;
    unused_pulls++;
    transport_send_control((int)offer->name.number, MESSAGE_PULL, 0, offer->name.text);
}

/* An update of a key that has a head is always pulled: it takes no more memory, and no taker may ever ask for
 * it. */
static void sweep(bool is_rank_idle) {
    for (Offer *offer = offers_by_age.first; offer; offer = offer->next) {
        const bool has_room =
            unused_pulls < (size_t)worker_count() + SPARE_PULLS || (is_rank_idle && !unanswered_pulls);
        if (offer->is_pulled || !(has_room || offer->replaces_head)) continue;
        const Demand demand = named_demand(offer->name.text);
        if ((has_room && demand.is_urgent) || (offer->replaces_head && demand.has_head)) pull(offer);
    }
}

void put_receiver_poll(bool is_rank_idle) {
    if (is_credit_due) give_credit();
    if (!offers.count) return;
    const uint64_t start = clock_ticks();
    if (start < next_sweep && !is_rank_idle) return;
    sweep(is_rank_idle);
    next_sweep = start + REST_AFTER_SWEEP * (clock_ticks() - start);
}

static Offer *awaited_from(Offer *offer) {
    while (offer && (offer->is_pulled || !named_demand(offer->name.text).has_waiter)) offer = offer->next;
    return offer;
}

bool put_receiver_has_awaited_offer(void) { return awaited_from(offers_by_age.first); }

void put_receiver_pull_awaited(void) {
    for (Offer *offer = offers_by_age.first; (offer = awaited_from(offer));) pull(offer);
}

/* ---- Items ---- */

static bool is_small(size_t bytes) { return bytes <= MESSAGE_MOST_COPIED; }

void put_receiver_open_item(Inbound *inbound) {
    Incoming *item = inbound->state = POOL_NEW(&thread_current()->local.pools, Incoming);
    const uint64_t size_and_marks = inbound_read_number(inbound);
    const size_t bytes = size_and_marks >> ITEM_MARK_BITS;
    size_t key_length = 0;
    item->marks = size_and_marks % (1 << ITEM_MARK_BITS);
    item->key = inbound_read_counted_text(inbound, &key_length);
    item->charge = item_charge(bytes, key_length);
    item->data =
        receive_buffers_new_data(inbound_read_type(inbound), bytes, is_small(bytes) ? 2 : 1, inbound->rank);
    item->failure = item->marks & ITEM_HAS_FAILURE ? inbound_read_failure(inbound) : NULL;
    inbound_read_payload(inbound, item->data->memory, bytes);
    Offer *offer = offers.count ? name_table_find(&offers, (uint64_t)inbound->rank, item->key) : NULL;
    item->was_pulled = offer && offer->is_pulled;
    if (offer) remove_offer(offer);
}

void put_receiver_release_retained(void) {
    if (!retained.data) return;
    Thread *thread = thread_current();
    Data *data = retained.data;
    retained.data = NULL;
    event_signal(&thread->local, retained.receipt);
    root_release(&thread->local, data);
    data_drop(&thread->local, data);
    item_write_back_wraps();
}

static void retain(Data *data, Event *receipt) {
    put_receiver_release_retained();
    atomic_store_explicit(&receipt->count, 2, memory_order_relaxed);
    /* In case the program releases a keep that it never took. */
    atomic_store_explicit(&data->holds, 2, memory_order_relaxed);
    retained.data = data;
    retained.receipt = receipt;
}

void put_receiver_deliver_item(Inbound *inbound) {
    Local *local = &thread_current()->local;
    Incoming *item = inbound->state;
    Event *receipt = receipt_for(local, inbound->rank, item);
    if (is_small(item->data->bytes)) retain(item->data, receipt);
    item_deliver(item->key, item->data, item->marks, item->failure, receipt);
    POOL_FREE(&local->pools, item);
    item_write_back_wraps();
}

void put_receiver_open(void) {
    owed = memory_new((size_t)job.rank_count * sizeof *owed);
    unused_pulls = 0;
}

void put_receiver_close(void) {
    put_receiver_release_retained();
    while (offers.count) remove_offer(offers_by_age.first);
    memory_free(owed);
    owed = NULL;
    is_credit_due = false;
}
