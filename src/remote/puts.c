#include "remote/puts.h"

#include "base/memory.h"
#include "base/name_table.h"
#include "base/numbers.h"
#include "context/loan.h"
#include "remote/backlog.h"
#include "remote/courier.h"
#include "remote/identity.h"
#include "remote/job.h"
#include "scheduler/run.h"
#include "trace/trace.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { FIRST_OFFER_LIMIT = 256, USUAL_KEY_BYTES = 64 };

typedef struct Lane Lane;

typedef struct Put {
    Parcel parcel;
    Courier courier; /* with no call if the value was copied at the put */
    Errand readying; /* the parcel's own errand joins the lane */
    struct Put *next;
    Lane *lane;
    void *copy; /* of the body, once the claim has been released */
    size_t charge, key_length;
    unsigned marks;
    bool is_ready;
    char key[];
} Put;

typedef TAILQ_HEAD(Lanes, Lane) Lanes;

struct Lane {
    Name name; /* the rank and the key */
    Put *first, *last;
    Lanes *blocked_in; /* or NULL */
    TAILQ_ENTRY(Lane) link;
};

typedef struct Receiver {
    size_t charged, offer_count, offer_limit;
    Lanes offered, unoffered;
    atomic_bool is_full; /* a hint, for any thread */
} Receiver;

static Receiver *receivers;
static NameTable lanes;
static _Atomic(Put *) spare_put; /* saves most small puts a malloc */

/* ---- Lanes ---- */

static bool is_update(const Put *put) { return put->marks & ITEM_REPLACES_HEAD; }
static Receiver *receiver_of(const Lane *lane) { return &receivers[lane->name.number]; }
static bool has_room(const Receiver *receiver) { return receiver->charged < job.window; }

static void set_charged(Receiver *receiver, size_t charged) {
    receiver->charged = charged;
    atomic_store_explicit(&receiver->is_full, !has_room(receiver), memory_order_relaxed);
}

static void block_in(Lane *lane, Lanes *list) {
    Receiver *receiver = receiver_of(lane);
    if (lane->blocked_in) TAILQ_REMOVE(lane->blocked_in, lane, link);
    receiver->offer_count -= lane->blocked_in == &receiver->offered;
    receiver->offer_count += list == &receiver->offered;
    lane->blocked_in = list;
    if (list) TAILQ_INSERT_TAIL(list, lane, link);
}

static void send_put(Put *put) {
    Receiver *receiver = &receivers[put->parcel.rank];
    set_charged(receiver, receiver->charged + put->charge);
    post_send(&put->parcel);
}

static Put *pop_first(Lane *lane) {
    Put *put = lane->first;
    lane->first = put->next;
    block_in(lane, NULL);
    return put;
}

/* After a lane's first put has changed. */
static void settle(Lane *lane) {
    if (!lane->first)
        name_table_remove(&lanes, &lane->name);
    else if (lane->first->is_ready && !lane->blocked_in)
        block_in(lane, &receiver_of(lane)->unoffered);
}

static void send_first(Lane *lane) {
    send_put(pop_first(lane));
    settle(lane);
}

static Lane *first_blocked(Receiver *receiver) {
    return TAILQ_FIRST(TAILQ_EMPTY(&receiver->offered) ? &receiver->unoffered : &receiver->offered);
}

/* Restores the invariant. */
static void serve(Receiver *receiver) {
    for (Lane *lane; has_room(receiver) && (lane = first_blocked(receiver));) send_first(lane);
    for (Lane *lane;
         receiver->offer_count < receiver->offer_limit && (lane = TAILQ_FIRST(&receiver->unoffered));) {
        block_in(lane, &receiver->offered);
        post_send_note((int)lane->name.number, PARCEL_OFFER, is_update(lane->first), lane->name.text);
    }
}

static void advance(Lane *lane) {
    Receiver *receiver = receiver_of(lane);
    settle(lane);
    serve(receiver);
}

static void join_lane(Errand *errand) {
    Put *put = CONTAINER_OF(errand, Put, parcel.errand);
    const int rank = put->parcel.rank;
    if (is_update(put)) backlog_flush((Address){rank, put->key});
    if (put->is_ready && has_room(&receivers[rank]) && !name_table_find(&lanes, (uint64_t)rank, put->key)) {
        send_put(put);
        return;
    }
    Lane *lane = put->lane = name_table_get(&lanes, (uint64_t)rank, put->key, sizeof *lane);
    *(lane->first ? &lane->last->next : &lane->first) = put;
    lane->last = put;
    advance(lane);
}

static void become_ready(Errand *errand) {
    Put *put = CONTAINER_OF(errand, Put, readying);
    put->is_ready = true;
    advance(put->lane);
}

void puts_take_credit(Inbound *inbound) {
    Receiver *receiver = &receivers[inbound->rank];
    set_charged(receiver, receiver->charged - inbound_read_number(inbound));
    serve(receiver);
}

/* If the lane is no longer offered, an item of it has crossed the pull, and answers it. */
void puts_take_pull(Inbound *inbound) {
    Receiver *receiver = &receivers[inbound->rank];
    inbound_read_number(inbound);
    Lane *lane = name_table_find(&lanes, (uint64_t)inbound->rank, inbound_read_text(inbound));
    if (!lane || lane->blocked_in != &receiver->offered) return;
    send_first(lane);
    serve(receiver);
}

void puts_flush_updates(Address address) {
    Lane *lane = name_table_find(&lanes, (uint64_t)address.rank, address.key);
    size_t count = 0, through_last_update = 0;
    for (const Put *put = lane ? lane->first : NULL; put && put->is_ready; put = put->next) {
        count++;
        if (is_update(put)) through_last_update = count;
    }
    if (!through_last_update) return;
    while (through_last_update--) send_put(pop_first(lane));
    advance(lane);
}

/* ---- Making puts ---- */

static const char *function_of(unsigned marks) {
    return marks & ITEM_REPLACES_HEAD ? "gears_update" : "gears_put";
}

static unsigned marks_of(const Want *want) { return want_is_read_only(want) ? ITEM_IS_READ_ONLY : 0; }

static bool has_usual_size(size_t key_length) { return key_length < USUAL_KEY_BYTES; }

static void end_put(Transfer *transfer) {
    Put *put = CONTAINER_OF(transfer, Put, parcel.transfer);
    if (put->courier.call) courier_conclude(&put->courier, NULL);
    parcel_clear(&put->parcel);
    if (put->copy) free(put->copy);
    if (has_usual_size(put->key_length)) put = atomic_exchange(&spare_put, put);
    if (put) memory_free(put);
}

/* Field by field, because gcc would clear it with a slow `rep stos`. */
static Put *put_new(Address address, unsigned marks) {
    const size_t key_length = strlen(address.key);
    Put *put = has_usual_size(key_length) ? atomic_exchange(&spare_put, NULL) : NULL;
    if (!put) put = memory_resize(NULL, sizeof *put + larger_size(key_length + 1, USUAL_KEY_BYTES));
    parcel_start(&put->parcel, address.rank, PARCEL_ITEM, end_put);
    put->courier.call = NULL;
    put->next = NULL;
    put->copy = NULL;
    put->key_length = key_length;
    put->marks = marks;
    put->is_ready = false;
    memcpy(put->key, address.key, key_length + 1);
    return put;
}

static void pack(Put *put, const Want *want, const Failure *failure) {
    const gears_type type = want->data ? data_type(want->data) : (gears_type){.size = 1};
    Parcel *parcel = &put->parcel;
    put->charge = item_charge(want->bytes, put->key_length);
    parcel_add_number(parcel, want->bytes << ITEM_MARK_BITS | put->marks | (failure ? ITEM_HAS_FAILURE : 0));
    parcel_add_counted_text(parcel, put->key, put->key_length);
    parcel_add_type(parcel, &type);
    if (failure) parcel_add_failure(parcel, failure);
    parcel_add_payload(parcel, want->address, want->bytes);
    parcel_seal(parcel);
}

static void depart(Courier *courier, Failure *failure) {
    Put *put = CONTAINER_OF(courier, Put, courier);
    const Claim claim = courier->call ? courier->call->claims[0] : (Claim){0};
    if (!failure) failure = courier_find_poison(courier);
    pack(put, &(Want){claim.data, claim.address, claim.bytes, NULL}, failure);
    failure_release(failure);
    post_hand_in(&put->readying, become_ready);
}

static void send_now(Put *put, const Want *want, const Failure *failure) {
    pack(put, want, failure);
    put->is_ready = true;
    post_hand_in(&put->parcel.errand, join_lane);
}

static void send_when_ready(Put *put, const Want *want, const gears_site *site, Task *parent) {
    put->courier.depart = depart;
    const gears_gear *gear = courier_gear(function_of(put->marks), GEARS_IN);
    const Draft draft = courier_draft(&put->courier, gear, site, want, parent);
    if (parent && trace_is_on()) trace_child(draft.call);
    post_hand_in(&put->parcel.errand, join_lane);
    draft_submit(&thread_current()->local, draft);
}

static bool is_at_hand(Local *local, const Want *want) {
    if (!want->data) return true;
    const gears_argument argument = {
        .address = want->address,
        .parameter = want->source ? (unsigned)(want->source - local->frame->holds) + 1 : 0};
    Want lent;
    return loan_find(local, local->frame, &argument, GEARS_IN, TO_LEND, &lent);
}

/* A small value that nothing else can reach is copied. But a put that cannot leave at once is a child of its
 * task, so that gears_wait sees it off. */
static bool may_copy(Local *local, int rank, const Want *want) {
    return want->bytes <= PARCEL_MOST_COPIED && !job.is_funnelled &&
           !atomic_load_explicit(&receivers[rank].is_full, memory_order_relaxed) && is_at_hand(local, want);
}

static void put_here(const char *key, const Want *want, unsigned marks) {
    const Delivery delivery = item_delivery(marks);
    if (trace_is_on()) trace_put(key, want->data);
    named_deliver(&thread_current()->local, key, want, &delivery);
}

/* Such a gear has no children, and no order of its own on its parameters. */
static bool is_in_leaf(void) { return run_current(thread_current())->state.is_leaf; }

static Failure *check_put(Address address, const Want *want, const char *function, const gears_site *site) {
    Failure *failure = job_require(site);
    if (!failure) failure = job_check_rank(address.rank, site, function);
    if (!failure && want->source && is_in_leaf())
        failure = failure_new(GEARS_MISUSE, site,
                              "%s to \"%s\": an iterated gear cannot put its parameter to a rank; put a copy",
                              function, address.key);
    if (!failure && want->data && data_type(want->data).has_pointers)
        failure = failure_new(GEARS_MISUSE, site,
                              "%s to \"%s\": the elements hold pointers, which mean nothing on another rank",
                              function, address.key);
    return failure;
}

Failure *puts_from_program(const char *key, const Want *want, bool replaces_head, gears_site site) {
    Local *local = &thread_current()->local;
    const Address address = key_address(key);
    const unsigned marks = marks_of(want) | (replaces_head ? ITEM_REPLACES_HEAD : 0);
    Failure *failure = address.key == key ? NULL : check_put(address, want, function_of(marks), &site);
    if (failure) return failure;
    if (address.rank == job.rank)
        put_here(address.key, want, marks);
    else if (may_copy(local, address.rank, want))
        send_now(put_new(address, marks), want, NULL);
    else
        send_when_ready(put_new(address, marks), want, identity_of_site(site),
                        is_in_leaf() ? NULL : frame_count_child(local, local->frame));
    return NULL;
}

void puts_answer(Address address, const Want *want, const gears_site *site) {
    const unsigned marks = marks_of(want) | ITEM_IS_ANSWER;
    if (address.rank == job.rank)
        put_here(address.key, want, marks);
    else
        send_when_ready(put_new(address, marks), want, site, NULL);
}

void puts_refuse(Address address, Failure *failure) {
    const Want nothing = {0};
    if (address.rank == job.rank) {
        named_deliver(&thread_current()->local, address.key, &nothing,
                      &(Delivery){.refusal = failure, .is_answer = true});
        return;
    }
    send_now(put_new(address, ITEM_IS_ANSWER | ITEM_IS_REFUSAL), &nothing, failure);
    failure_release(failure);
}

/* ---- When nothing else can move ---- */

/* Stops at the first for which `visit` gives true. */
static bool any_blocked_claim(bool (*visit)(Put *put)) {
    for (Receiver *receiver = receivers; lanes.count && receiver < receivers + job.rank_count; receiver++)
        for (int list = 0; list < 2; list++)
            for (Lane *lane = TAILQ_FIRST(list ? &receiver->unoffered : &receiver->offered); lane;
                 lane = TAILQ_NEXT(lane, link))
                for (Put *put = lane->first; put; put = put->next)
                    if (put->is_ready && put->courier.call && visit(put)) return true;
    return false;
}

static bool stop_at(Put *put) { return put; }

static bool release_claim(Put *put) {
    gears_view *body = put->parcel.bodies;
    if (body) {
        put->copy = malloc(body->bytes);
        if (!put->copy)
            job_abort("cannot allocate %zu bytes to hold back a put to \"%s\" of rank %d", body->bytes,
                      put->key, put->parcel.rank);
        body->address = memcpy(put->copy, body->address, body->bytes);
    }
    courier_conclude(&put->courier, NULL);
    return false;
}

bool puts_hold_claims(void) { return any_blocked_claim(stop_at); }
void puts_release_claims(void) { any_blocked_claim(release_claim); }

bool puts_are_unoffered(void) {
    for (const Receiver *receiver = receivers; lanes.count && receiver < receivers + job.rank_count;
         receiver++)
        if (!TAILQ_EMPTY(&receiver->unoffered)) return true;
    return false;
}

void puts_offer_more(void) {
    for (Receiver *receiver = receivers; receiver < receivers + job.rank_count; receiver++) {
        if (!TAILQ_EMPTY(&receiver->unoffered)) receiver->offer_limit *= 2;
        serve(receiver);
    }
}

void puts_open(void) {
    receivers = memory_new((size_t)job.rank_count * sizeof *receivers);
    for (Receiver *receiver = receivers; receiver < receivers + job.rank_count; receiver++) {
        receiver->offer_limit = FIRST_OFFER_LIMIT;
        TAILQ_INIT(&receiver->offered);
        TAILQ_INIT(&receiver->unoffered);
    }
}

/* What is still blocked is what nobody ever asked for. */
void puts_close(void) {
    for (Receiver *receiver = receivers; receiver < receivers + job.rank_count; receiver++)
        for (Lane *lane; (lane = first_blocked(receiver)); settle(lane))
            end_put(&pop_first(lane)->parcel.transfer);
    memory_free(receivers);
    receivers = NULL;
}
