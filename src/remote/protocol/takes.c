#include "remote/protocol/takes.h"

#include "base/containers/name_table.h"
#include "base/memory.h"
#include "base/text.h"
#include "context/data/poison.h"
#include "context/submit/named.h"
#include "remote/protocol/backlog.h"
#include "remote/protocol/put_sender.h"
#include "remote/protocol/transfer.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "scheduler/exec/run.h"

#include <inttypes.h>
#include <limits.h>

enum { NO_RANK = -1 };

typedef struct RequestedKey {
    unsigned index; /* among the data parameters */
    gears_form form;
    int rank;
    /* The key on which the call waits for the answer: the mark, a number for the call and one for the
     * parameter, a space, and then "rank R:KEY". */
    char *answer_key;
} RequestedKey;

/* A request, on the rank that asks or on one that answers. */
struct Asking {
    DeferredOp asking, ending;
    BacklogEntry entry;
    const gears_gear *gear;
    const gears_site *site;
    int asker;
    bool has_asked;
    unsigned count;
    RequestedKey wanted[];
};

typedef struct Proxy {
    Name name; /* the asker, and its first key */
    Transfer transfer;
    DeferredOp deferred;
    Asking *request;
    Keys *keys;
    Failure *failure;
    bool is_cancelled;
} Proxy;

static NameTable proxies;

/* ---- Requests ---- */

static const char *key_of(const RequestedKey *wanted) { return strchr(wanted->answer_key, ':') + 1; }

static RankKey rank_key_of(const RequestedKey *wanted) { return (RankKey){wanted->rank, key_of(wanted)}; }

static RankKey answer_address(const Asking *request, const RequestedKey *wanted) {
    return (RankKey){request->asker, wanted->answer_key};
}

static Asking *request_new(unsigned room) { return memory_new(sizeof(Asking) + room * sizeof(RequestedKey)); }

static void request_free(Asking *request) {
    for (unsigned at = 0; at < request->count; at++) memory_free(request->wanted[at].answer_key);
    memory_free(request);
}

static int rank_after(const Asking *request, int rank) {
    int next = NO_RANK;
    for (const RequestedKey *wanted = request->wanted; wanted < request->wanted + request->count; wanted++)
        if (wanted->rank > rank && (next == NO_RANK || wanted->rank < next)) next = wanted->rank;
    return next;
}

static void forward(const Asking *request, MessageKind kind, int from_rank) {
    const int rank = rank_after(request, from_rank);
    if (rank == NO_RANK) return;
    Message *message = message_new(rank, kind);
    message_add(message, &request->count, sizeof request->count);
    message_add(message, &request->asker, sizeof request->asker);
    message_add_gear(message, request->gear, request->site);
    for (const RequestedKey *wanted = request->wanted; wanted < request->wanted + request->count; wanted++) {
        message_add(message, wanted, offsetof(RequestedKey, answer_key));
        message_add_text(message, wanted->answer_key);
    }
    message_seal(message);
    transport_send(message);
}

static Asking *read_request(Inbound *inbound) {
    unsigned count = 0;
    inbound_read(inbound, &count, sizeof count);
    Asking *request = request_new(count);
    request->count = count;
    inbound_read(inbound, &request->asker, sizeof request->asker);
    request->gear = inbound_read_gear(inbound, &request->site);
    for (RequestedKey *wanted = request->wanted; wanted < request->wanted + count; wanted++) {
        inbound_read(inbound, wanted, offsetof(RequestedKey, answer_key));
        wanted->answer_key = memory_copy_text(inbound_read_text(inbound));
    }
    return request;
}

/* ---- The rank that asks ---- */

Asking *takes_plan(const Call *call, const gears_argument *arguments, unsigned count, const char **names) {
    static _Atomic(uint64_t) serial;
    bool is_all_here = true;
    for (unsigned index = 0; index < count; index++)
        is_all_here &= !names[index] || key_parse(names[index]).rank == job.rank;
    Asking *request = is_all_here ? NULL : request_new(count);
    const uint64_t number = request ? ++serial : 0;
    for (unsigned index = 0; index < count; index++) {
        if (!names[index]) continue;
        const RankKey address = key_parse(names[index]);
        names[index] = address.key;
        if (!request) continue;
        Text text = {0};
        text_add(&text, "%c%" PRIu64 ".%u rank %d:%s", KEY_ANSWER_MARK, number, index, address.rank,
                 address.key);
        request->wanted[request->count++] =
            (RequestedKey){index, arguments[index].form, address.rank, text.letters};
        names[index] = text.letters;
    }
    if (!request) return NULL;
    request->gear = call->gear;
    request->site = call->site;
    request->asker = job.rank;
    return request;
}

static Failure *check_request(const Asking *request) {
    Failure *failure = NULL;
    for (const RequestedKey *wanted = request->wanted; !failure && wanted < request->wanted + request->count;
         wanted++) {
        const gears_parameter *parameter = request->gear->data_parameters[wanted->index];
        failure = job_check_rank(wanted->rank, request->site, wanted->form == GEARS_PEEK ? "peek" : "take");
        if (!failure && parameter->type.has_pointers && wanted->rank != job.rank)
            failure = failure_in_gear(
                GEARS_MISUSE, request->site, request->gear->name,
                "the elements of parameter '%s' hold pointers, so they cannot come from rank %d",
                parameter->name, wanted->rank);
    }
    return failure;
}

/* Refuses the keys of this rank and of later ones. Takes over the failure. */
static void refuse_from(const Asking *request, int rank, Failure *failure) {
    for (const RequestedKey *wanted = request->wanted; wanted < request->wanted + request->count; wanted++)
        if (wanted->rank >= rank) put_sender_refuse(answer_address(request, wanted), failure_retain(failure));
    failure_release(failure);
}

static void send_request(BacklogEntry *entry) {
    const Asking *request = CONTAINER_OF(entry, Asking, entry);
    for (const RequestedKey *wanted = request->wanted; wanted < request->wanted + request->count; wanted++)
        put_sender_flush_updates(rank_key_of(wanted));
    forward(request, MESSAGE_TAKE, NO_RANK);
}

static void ask_in_turn(DeferredOp *deferred) {
    Asking *request = CONTAINER_OF(deferred, Asking, asking);
    if (request->count == 1) {
        request->entry = (BacklogEntry){.send = send_request, .charge = 1};
        backlog_enter(backlog_of_key(rank_key_of(request->wanted)), &request->entry);
        return;
    }
    for (unsigned at = 0; at < request->count; at++) backlog_flush(rank_key_of(&request->wanted[at]));
    send_request(&request->entry);
}

void takes_ask(Asking *asking) {
    Failure *failure = check_request(asking);
    asking->has_asked = !failure;
    if (failure)
        refuse_from(asking, INT_MIN, failure);
    else
        transport_defer(&asking->asking, ask_in_turn);
}

static void forget_request(DeferredOp *deferred) {
    Asking *request = CONTAINER_OF(deferred, Asking, ending);
    backlog_leave(&request->entry);
    request_free(request);
}

static void cancel_request(DeferredOp *deferred) {
    const Asking *request = CONTAINER_OF(deferred, Asking, ending);
    if (!request->entry.link) forward(request, MESSAGE_CANCEL_TAKE, NO_RANK);
    forget_request(deferred);
}

void takes_end(Asking *asking, bool is_cancelled) {
    if (asking->has_asked)
        transport_defer(&asking->ending, is_cancelled ? cancel_request : forget_request);
    else
        request_free(asking);
}

/* ---- The ranks that answer ---- */

/* A taker for an `out` would supply a pending item, but here it gets only a copy. So the item is poisoned, or
 * its readers and the answer would wait for ever. The taker's write replaces the poison in its copy. */
static void give_up_if_pending(const Asking *request, const RequestedKey *wanted, const Resolved *resolved) {
    Data *data = resolved->data;
    if (!data || !(data_flags(data) & DATA_PENDING) || resolved->bytes != data->bytes) return;
    if (request->asker == job.rank || request->gear->data_parameters[wanted->index]->mode != GEARS_OUT)
        return;
    Failure *failure = failure_new(GEARS_MISUSE, request->site,
                                   "%s of rank %d took the pending data gear of key \"%s\" to write it, but "
                                   "what it writes stays on that rank",
                                   request->gear->name, request->asker, key_of(wanted));
    failure->is_handled = true; /* no task here has failed with it */
    poison_pending(&thread_current()->local, data, failure);
    failure_release(failure);
}

static void put_answers(const Resolved *resolved_arguments, void *argument) {
    const Asking *request = argument;
    for (const RequestedKey *wanted = request->wanted; wanted < request->wanted + request->count; wanted++) {
        if (wanted->rank != job.rank) continue;
        give_up_if_pending(request, wanted, &resolved_arguments[wanted->index]);
        put_sender_answer(answer_address(request, wanted), &resolved_arguments[wanted->index], request->site);
    }
}

static void end_proxy(DeferredOp *deferred) {
    Proxy *proxy = CONTAINER_OF(deferred, Proxy, deferred);
    Asking *request = proxy->request;
    Call *call = proxy->transfer.call;
    if (call) {
        call_hand_on(call, put_answers, request);
        run_finish_call(thread_current(), call, NULL);
        if (!proxy->is_cancelled) forward(request, MESSAGE_TAKE, job.rank);
    } else if (proxy->is_cancelled || proxy->failure->status == GEARS_STALLED) {
        failure_release(proxy->failure);
    } else {
        refuse_from(request, job.rank, proxy->failure);
    }
    request_free(request);
    name_table_remove(&proxies, &proxy->name);
}

static void depart(Transfer *transfer, Failure *failure) {
    Proxy *proxy = CONTAINER_OF(transfer, Proxy, transfer);
    proxy->failure = failure;
    transport_defer(&proxy->deferred, end_proxy);
}

void takes_answer(Inbound *inbound) {
    Local *local = &thread_current()->local;
    Asking *request = read_request(inbound);
    const unsigned count = request->gear->data_count;
    gears_argument arguments[count];
    Resolved nothing[count];
    memset(arguments, 0, sizeof arguments);
    memset(nothing, 0, sizeof nothing);
    for (const RequestedKey *wanted = request->wanted; wanted < request->wanted + request->count; wanted++)
        if (wanted->rank == job.rank)
            gears_set_argument(&arguments[wanted->index], key_of(wanted), wanted->form, 0);
    Proxy *proxy =
        name_table_get(&proxies, (uint64_t)request->asker, request->wanted[0].answer_key, sizeof *proxy);
    proxy->request = request;
    proxy->transfer.depart = depart;
    const PendingCall pending_call = transfer_make_call(
        &proxy->transfer, transfer_gear_like(request->gear, MODES_ALL_PASS), request->site, nothing, NULL);
    call_extra(pending_call.call)->keys = keys_new(local, pending_call.call, arguments, count);
    keys_give_handle(call_extra(pending_call.call)->keys, &proxy->keys);
    pending_call_submit(local, pending_call);
}

void takes_cancel(Inbound *inbound) {
    Asking *request = read_request(inbound);
    Proxy *proxy = name_table_find(&proxies, (uint64_t)request->asker, request->wanted[0].answer_key);
    if (proxy) {
        proxy->is_cancelled = true;
        keys_withdraw(&thread_current()->local, &proxy->keys);
    } else {
        forward(request, MESSAGE_CANCEL_TAKE, job.rank);
    }
    request_free(request);
}
