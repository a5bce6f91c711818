#include "remote/takes.h"

#include "base/memory.h"
#include "base/name_table.h"
#include "base/text.h"
#include "context/named.h"
#include "context/poison.h"
#include "remote/backlog.h"
#include "remote/courier.h"
#include "remote/identity.h"
#include "remote/job.h"
#include "remote/puts.h"
#include "scheduler/run.h"

#include <inttypes.h>
#include <limits.h>

enum { NO_RANK = -1 };

typedef struct Wanted {
    unsigned index; /* among the data parameters */
    gears_form form;
    int rank;
    /* The call's own key: the mark, a number for the call and one for the parameter, a space, and then
     * "rank R:KEY". */
    char *answer_key;
} Wanted;

/* A question, wherever it is. */
struct Asking {
    Errand asking, ending;
    Petition petition;
    const gears_gear *gear;
    const gears_site *site;
    int asker;
    bool has_asked;
    unsigned count;
    Wanted wanted[];
};

typedef struct Proxy {
    Name name; /* the asker, and its first key */
    Courier courier;
    Errand errand;
    Asking *question;
    Keys *keys;
    Failure *failure;
    bool is_withdrawn;
} Proxy;

static NameTable proxies;

/* ---- Questions ---- */

static const char *key_of(const Wanted *wanted) { return strchr(wanted->answer_key, ':') + 1; }

static Address key_address_of(const Wanted *wanted) { return (Address){wanted->rank, key_of(wanted)}; }

static Address answer_address(const Asking *question, const Wanted *wanted) {
    return (Address){question->asker, wanted->answer_key};
}

static Asking *question_new(unsigned room) { return memory_new(sizeof(Asking) + room * sizeof(Wanted)); }

static void question_free(Asking *question) {
    for (unsigned at = 0; at < question->count; at++) memory_free(question->wanted[at].answer_key);
    memory_free(question);
}

static int rank_after(const Asking *question, int rank) {
    int next = NO_RANK;
    for (const Wanted *wanted = question->wanted; wanted < question->wanted + question->count; wanted++)
        if (wanted->rank > rank && (next == NO_RANK || wanted->rank < next)) next = wanted->rank;
    return next;
}

static void send_on(const Asking *question, ParcelKind kind, int from_rank) {
    const int rank = rank_after(question, from_rank);
    if (rank == NO_RANK) return;
    Parcel *parcel = parcel_new(rank, kind);
    parcel_add(parcel, &question->count, sizeof question->count);
    parcel_add(parcel, &question->asker, sizeof question->asker);
    parcel_add_gear(parcel, question->gear, question->site);
    for (const Wanted *wanted = question->wanted; wanted < question->wanted + question->count; wanted++) {
        parcel_add(parcel, wanted, offsetof(Wanted, answer_key));
        parcel_add_text(parcel, wanted->answer_key);
    }
    parcel_seal(parcel);
    post_send(parcel);
}

static Asking *read_question(Inbound *inbound) {
    unsigned count = 0;
    inbound_read(inbound, &count, sizeof count);
    Asking *question = question_new(count);
    question->count = count;
    inbound_read(inbound, &question->asker, sizeof question->asker);
    question->gear = inbound_read_gear(inbound, &question->site);
    for (Wanted *wanted = question->wanted; wanted < question->wanted + count; wanted++) {
        inbound_read(inbound, wanted, offsetof(Wanted, answer_key));
        wanted->answer_key = memory_copy_text(inbound_read_text(inbound));
    }
    return question;
}

/* ---- The rank that asks ---- */

Asking *takes_plan(const Call *call, const gears_argument *arguments, unsigned count, const char **names) {
    static _Atomic(uint64_t) serial;
    bool is_all_here = true;
    for (unsigned index = 0; index < count; index++)
        is_all_here &= !names[index] || key_address(names[index]).rank == job.rank;
    Asking *question = is_all_here ? NULL : question_new(count);
    const uint64_t number = question ? ++serial : 0;
    for (unsigned index = 0; index < count; index++) {
        if (!names[index]) continue;
        const Address address = key_address(names[index]);
        names[index] = address.key;
        if (!question) continue;
        Text text = {0};
        text_add(&text, "%c%" PRIu64 ".%u rank %d:%s", KEY_ANSWER_MARK, number, index, address.rank,
                 address.key);
        question->wanted[question->count++] =
            (Wanted){index, arguments[index].form, address.rank, text.letters};
        names[index] = text.letters;
    }
    if (!question) return NULL;
    question->gear = call->gear;
    question->site = call->site;
    question->asker = job.rank;
    return question;
}

static Failure *check_question(const Asking *question) {
    Failure *failure = job_require(question->site);
    for (const Wanted *wanted = question->wanted; !failure && wanted < question->wanted + question->count;
         wanted++) {
        const gears_parameter *parameter = question->gear->data_parameters[wanted->index];
        failure = job_check_rank(wanted->rank, question->site, wanted->form == GEARS_PEEK ? "peek" : "take");
        if (!failure && parameter->type.has_pointers && wanted->rank != job.rank)
            failure = failure_in_gear(
                GEARS_MISUSE, question->site, question->gear->name,
                "the elements of parameter '%s' hold pointers, so they cannot come from rank %d",
                parameter->name, wanted->rank);
    }
    return failure;
}

/* For the keys of this rank and later ones. Takes over the failure. */
static void refuse_from(const Asking *question, int rank, Failure *failure) {
    for (const Wanted *wanted = question->wanted; wanted < question->wanted + question->count; wanted++)
        if (wanted->rank >= rank) puts_refuse(answer_address(question, wanted), failure_retain(failure));
    failure_release(failure);
}

static void send_question(Petition *petition) {
    const Asking *question = CONTAINER_OF(petition, Asking, petition);
    for (const Wanted *wanted = question->wanted; wanted < question->wanted + question->count; wanted++)
        puts_flush_updates(key_address_of(wanted));
    send_on(question, PARCEL_ASK, NO_RANK);
}

static void ask_in_turn(Errand *errand) {
    Asking *question = CONTAINER_OF(errand, Asking, asking);
    if (question->count == 1) {
        backlog_enter(&question->petition, key_address_of(question->wanted), send_question);
        return;
    }
    for (unsigned at = 0; at < question->count; at++) backlog_flush(key_address_of(&question->wanted[at]));
    send_question(&question->petition);
}

void takes_ask(Asking *asking) {
    Failure *failure = check_question(asking);
    asking->has_asked = !failure;
    if (failure)
        refuse_from(asking, INT_MIN, failure);
    else
        post_hand_in(&asking->asking, ask_in_turn);
}

static void forget_question(Errand *errand) {
    Asking *question = CONTAINER_OF(errand, Asking, ending);
    backlog_leave(&question->petition);
    question_free(question);
}

static void withdraw_question(Errand *errand) {
    const Asking *question = CONTAINER_OF(errand, Asking, ending);
    if (!question->petition.is_held) send_on(question, PARCEL_WITHDRAW, NO_RANK);
    forget_question(errand);
}

void takes_end(Asking *asking, bool is_cancelled) {
    if (asking->has_asked)
        post_hand_in(&asking->ending, is_cancelled ? withdraw_question : forget_question);
    else
        question_free(asking);
}

/* ---- The ranks that answer ---- */

/* The taker would supply a pending item, but gets only a copy. So the item fails here, rather than keep its
 * readers and the answer waiting; the taker's `out` replaces the poison. */
static void give_up_if_pending(const Asking *question, const Wanted *wanted, const Want *want) {
    Data *data = want->data;
    if (!data || !(data_flags(data) & DATA_PENDING) || want->bytes != data->bytes) return;
    if (question->asker == job.rank || question->gear->data_parameters[wanted->index]->mode != GEARS_OUT)
        return;
    Failure *failure = failure_new(GEARS_MISUSE, question->site,
                                   "%s of rank %d took the pending data gear of key \"%s\" to write it, but "
                                   "what it writes stays on that rank",
                                   question->gear->name, question->asker, key_of(wanted));
    failure->is_foreign = true;
    poison_pending(&thread_current()->local, data, failure);
    failure_release(failure);
}

static void put_answers(const Want *wants, void *argument) {
    const Asking *question = argument;
    for (const Wanted *wanted = question->wanted; wanted < question->wanted + question->count; wanted++) {
        if (wanted->rank != job.rank) continue;
        give_up_if_pending(question, wanted, &wants[wanted->index]);
        puts_answer(answer_address(question, wanted), &wants[wanted->index], question->site);
    }
}

static void end_proxy(Errand *errand) {
    Proxy *proxy = CONTAINER_OF(errand, Proxy, errand);
    Asking *question = proxy->question;
    Call *call = proxy->courier.call;
    if (call) {
        call_hand_on(call, put_answers, question);
        run_finish_call(thread_current(), call, (Outcome){0});
        if (!proxy->is_withdrawn) send_on(question, PARCEL_ASK, job.rank);
    } else if (proxy->is_withdrawn || proxy->failure->status == GEARS_STALLED) {
        failure_release(proxy->failure);
    } else {
        refuse_from(question, job.rank, proxy->failure);
    }
    question_free(question);
    name_table_remove(&proxies, &proxy->name);
}

static void depart(Courier *courier, Failure *failure) {
    Proxy *proxy = CONTAINER_OF(courier, Proxy, courier);
    proxy->failure = failure;
    post_hand_in(&proxy->errand, end_proxy);
}

void takes_answer(Inbound *inbound) {
    Local *local = &thread_current()->local;
    Asking *question = read_question(inbound);
    const unsigned count = question->gear->data_count;
    gears_argument arguments[count];
    Want nothing[count];
    memset(arguments, 0, sizeof arguments);
    memset(nothing, 0, sizeof nothing);
    for (const Wanted *wanted = question->wanted; wanted < question->wanted + question->count; wanted++)
        if (wanted->rank == job.rank)
            gears_set_argument(&arguments[wanted->index], key_of(wanted), wanted->form, 0);
    Proxy *proxy =
        name_table_get(&proxies, (uint64_t)question->asker, question->wanted[0].answer_key, sizeof *proxy);
    proxy->question = question;
    proxy->courier.depart = depart;
    const Draft draft = courier_draft(&proxy->courier, courier_gear_like(question->gear, LIKENESS_PASSING),
                                      question->site, nothing, NULL);
    call_extra(draft.call)->keys = keys_new(local, draft.call, arguments, count);
    keys_give_handle(call_extra(draft.call)->keys, &proxy->keys);
    draft_submit(local, draft);
}

void takes_withdraw(Inbound *inbound) {
    Asking *question = read_question(inbound);
    Proxy *proxy = name_table_find(&proxies, (uint64_t)question->asker, question->wanted[0].answer_key);
    if (proxy) {
        proxy->is_withdrawn = true;
        keys_withdraw(&thread_current()->local, &proxy->keys);
    } else {
        send_on(question, PARCEL_WITHDRAW, job.rank);
    }
    question_free(question);
}
