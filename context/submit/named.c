#include "context/submit/named.h"

#include "base/containers/name_table.h"
#include "base/memory.h"
#include "context/task/rank_hooks.h"

#include <string.h>

typedef struct Item {
    struct Item *next;
    Data *data;
    char *address;
    size_t bytes;
    /* As in Delivery. */
    Event *receipt;
    Failure *refusal;
    bool is_read_only;
} Item;

typedef struct Queue {
    Name name;
    Item *head, *tail;
    HeapNode *parked;
    size_t user_count; /* the calls that name it */
} Queue;

typedef struct KeyUse {
    Queue *queue;
    unsigned index;
    bool is_peek;
    Item *item;     /* what it would get, while the call is being served */
    Data *taken;    /* its keep is released after unlocking */
    Event *receipt; /* signalled after the lock */
} KeyUse;

struct Keys {
    HeapNode by_age;
    Call *call;       /* NULL if the call was cancelled, and only its place in a heap is left */
    Failure *refusal; /* of the items that it was to get; the call has it too */
    Keys *next_served;
    const KeyUse *lacked; /* NULL unless parked */
    Asking *asking;       /* if it names keys of other ranks */
    Keys **handle;        /* see keys_give_handle */
    uint32_t to_meet;
    uint8_t count;
    bool is_cancelled;
    KeyUse uses[];
};

/* Keys with up to this many uses come from the pool. */
enum { MOST_POOLED_USES = 3 };
typedef struct PooledKeys {
    char bytes[sizeof(Keys) + MOST_POOLED_USES * sizeof(KeyUse)];
} PooledKeys;
_Static_assert(POOL_CLASS_OF(PooledKeys) < POOL_RECORD_CLASSES, "the pool has cells of that size");

static struct { APART SpinLock lock; } named;
static NameTable queues;
static Queue *latest_used; /* or NULL; it saves most calls a hash */
static uint64_t next_serial;

uintptr_t key_mark(const char *key) { return (uintptr_t)name_hash(0, key) | 1; }

static const char *shown_key(const Queue *queue) {
    const char *key = queue->name.text;
    const char *end_of_mark = *key == KEY_ANSWER_MARK && rank_hooks ? strchr(key, ' ') : NULL;
    return end_of_mark ? end_of_mark + 1 : key;
}

static Queue *use_queue(const char *key) {
    if (!latest_used || strcmp(latest_used->name.text, key) != 0)
        latest_used = name_table_get(&queues, 0, key, sizeof(Queue));
    latest_used->user_count++;
    return latest_used;
}

static void leave_queue(Queue *queue) {
    static Queue *last_emptied; /* the last queue to fall empty is kept, as it is often used next */
    if (--queue->user_count || queue->head || queue == last_emptied) return;
    Queue *older = last_emptied;
    last_emptied = queue;
    if (!older || older->user_count || older->head) return;
    if (older == latest_used) latest_used = NULL;
    name_table_remove(&queues, &older->name);
}

static Data *drop_head(Local *local, Queue *queue) {
    Item *item = queue->head;
    Data *data = item->data;
    if (data) data_note_take(data, (uintptr_t)queue->name.hash | 1);
    if (item->refusal) failure_release(item->refusal);
    queue->head = item->next;
    POOL_FREE(&local->pools, item);
    return data;
}

static Keys *keys_allocate(Local *local, Call *call, unsigned use_count) {
    Keys *keys = use_count <= MOST_POOLED_USES
                     ? (Keys *)POOL_NEW(&local->pools, PooledKeys)
                     : memory_resize(NULL, sizeof *keys + use_count * sizeof(KeyUse));
    *keys = (Keys){.call = call, .count = (uint8_t)use_count};
    return keys;
}

static void keys_free(Local *local, Keys *keys) {
    if (keys->count <= MOST_POOLED_USES)
        POOL_FREE(&local->pools, (PooledKeys *)keys);
    else
        memory_free(keys);
}

Keys *keys_new(Local *local, Call *call, const gears_argument *arguments, unsigned count) {
    const char *names[count];
    unsigned use_count = 0;
    bool names_rank = false;
    for (unsigned index = 0; index < count; index++) {
        names[index] = arguments[index].form >= GEARS_TAKE ? arguments[index].address : NULL;
        use_count += names[index] != NULL;
        names_rank |= names[index] && *names[index] == KEY_RANK_MARK;
    }
    Keys *keys = keys_allocate(local, call, use_count);
    if (names_rank && rank_hooks) keys->asking = rank_hooks->plan_asking(call, arguments, count, names);
    claims_note_may_await_later();
    KeyUse *use = keys->uses;
    spin_lock(&named.lock);
    keys->by_age.serial = next_serial++;
    for (unsigned index = 0; index < count; index++) {
        if (!names[index]) continue;
        const bool is_peek = arguments[index].form == GEARS_PEEK && !keys->asking;
        *use++ = (KeyUse){.queue = use_queue(names[index]), .index = index, .is_peek = is_peek};
        call->claims[index] = (Claim){0};
    }
    spin_unlock(&named.lock);
    return keys;
}

/* The item that a use would get, after the call's earlier takes from the same queue. */
static Item *item_for(const Keys *keys, const KeyUse *use) {
    Item *item = use->queue->head;
    for (const KeyUse *earlier = keys->uses; item && !use->is_peek && earlier < use; earlier++)
        if (earlier->queue == use->queue && !earlier->is_peek) item = item->next;
    return item;
}

static bool types_match(const gears_type *wanted, const gears_type *held) {
    if (wanted->kind == GEARS_KIND_UNKNOWN) return true;
    if (held->kind == GEARS_KIND_UNKNOWN) return held->size == 1 || held->size == wanted->size;
    if (wanted->kind != held->kind || wanted->size != held->size) return false;
    return wanted->kind != GEARS_KIND_OTHER || !wanted->name || !held->name ||
           !strcmp(wanted->name, held->name);
}

static Failure *check_item(const Call *call, const KeyUse *use) {
    const Item *item = use->item;
    if (item->refusal) return failure_retain(item->refusal);
    const gears_parameter *parameter = call->gear->data_parameters[use->index];
    const gears_type held = item->data ? data_type(item->data) : parameter->type;
    if (!types_match(&parameter->type, &held))
        return failure_in_gear(
            GEARS_MISUSE, call->site, call->gear->name,
            "key \"%s\" holds elements of %s (size %zu), but parameter '%s' needs %s (size %zu)",
            shown_key(use->queue), held.name ? held.name : "another type", held.size, parameter->name,
            parameter->type.name ? parameter->type.name : "its own", parameter->type.size);
    if (item->is_read_only && mode_writes(parameter->mode))
        return failure_in_gear(GEARS_MISUSE, call->site, call->gear->name,
                               "key \"%s\" was put from an in parameter, but parameter '%s' would write it",
                               shown_key(use->queue), parameter->name);
    return NULL;
}

/* The call's other claims are already made, so an item that overlaps one must be covered by it. */
static Failure *cover_if_overlapping(const Call *call, const KeyUse *use, Access *access) {
    const Resolved *resolved = &access->resolved;
    for (unsigned index = 0; resolved->data && index < call->gear->data_count; index++) {
        const Claim *claim = &call->claims[index];
        const gears_parameter *other = call->gear->data_parameters[index];
        if (claim->data != resolved->data || (other->mode == GEARS_IN && access->mode == GEARS_IN) ||
            !bytes_overlap(claim->address, claim->bytes, resolved->address, resolved->bytes))
            continue;
        if (!mode_allows(other->mode, access->mode) || mode_reduces(access->mode) ||
            (other->is_passed && !access->is_passed) ||
            !bytes_cover(claim->address, claim->bytes, resolved->address, resolved->bytes))
            return failure_in_gear(
                GEARS_MISUSE, call->site, call->gear->name,
                "what key \"%s\" holds overlaps parameter '%s', which does not claim enough for both",
                shown_key(use->queue), other->name);
        access->is_absent = true;
        access->covered_by = (uint8_t)(1 + claim_leader(call->claims, index));
        break;
    }
    return NULL;
}

static Failure *start_item_accesses(const Keys *keys, Access *accesses) {
    const Call *call = keys->call;
    for (unsigned index = 0; index < call->gear->data_count; index++)
        accesses[index] = (Access){.is_absent = true};
    for (const KeyUse *use = keys->uses; use < keys->uses + keys->count; use++) {
        Failure *failure = check_item(call, use);
        if (failure) return failure;
        Access *access = &accesses[use->index];
        access_start(access, call->gear->data_parameters[use->index]);
        access->resolved = (Resolved){use->item->data, use->item->address, use->item->bytes, NULL, NO_PITCH};
        failure = cover_if_overlapping(call, use, access);
        if (failure) return failure;
    }
    return accesses_merge(call->gear, call->site, accesses, call->gear->data_count);
}

static void leave_queues(const Keys *keys) {
    for (unsigned index = 0; index < keys->count; index++) leave_queue(keys->uses[index].queue);
}

static void detach_from_call(Keys *keys) {
    call_extra(keys->call)->keys = NULL;
    if (keys->handle) *keys->handle = NULL;
}

/* No other call could take the answers to one that is refused or cancelled. */
static void drop_answers(Local *local, Keys *keys) {
    for (KeyUse *use = keys->uses; use < keys->uses + keys->count; use++) {
        if (!use->queue->head) continue;
        use->receipt = use->queue->head->receipt;
        use->taken = drop_head(local, use->queue);
    }
}

static void stop_waiting(Local *local, Keys *keys, Keys **served) {
    if (keys->asking) drop_answers(local, keys);
    leave_queues(keys);
    detach_from_call(keys);
    keys->to_meet++;
    keys->next_served = *served;
    *served = keys;
}

/* An item's memory counts against its sender until the first call that got it has finished with it. */
static void take_receipts(Local *local, Keys *keys) {
    for (KeyUse *use = keys->uses; use < keys->uses + keys->count; use++) {
        Item *item = use->item;
        use->receipt = item->receipt;
        item->receipt = NULL;
        if (!use->receipt || item->bytes <= sizeof(Call)) continue;
        RootGuard guard;
        root_lock_one(local, &guard, item->data);
        scope_order_before(local, &item->data->root, use->receipt);
        root_unlock(local, &guard);
    }
}

/* A call that is refused takes nothing. */
static void serve(Local *local, Keys *keys, Keys **served) {
    Call *call = keys->call;
    const unsigned count = call->gear->data_count;
    Access accesses[count];
    Failure *failure = start_item_accesses(keys, accesses);
    if (failure) {
        keys->refusal = failure_retain(failure);
        failure_add(&call_extra(call)->failure, failure);
    } else {
        atomic_fetch_add_explicit(&call->unmet, count, memory_order_relaxed);
        keys->to_meet = count - claims_make_unobserved(local, call, call->claims, accesses, count);
        if (rank_hooks) take_receipts(local, keys);
        for (KeyUse *use = keys->uses; use < keys->uses + keys->count; use++)
            if (!use->is_peek) use->taken = drop_head(local, use->queue);
    }
    stop_waiting(local, keys, served);
}

/* Returns the first use that has no item, or NULL. */
static const KeyUse *find_items(Keys *keys) {
    for (KeyUse *use = keys->uses; use < keys->uses + keys->count; use++)
        if (!(use->item = item_for(keys, use))) return use;
    return NULL;
}

/* Reported now, since the call may wait long for its other parameters before it ends. */
static void pass_on_refusal(const Keys *keys) {
    const Call *call = keys->call;
    if (call_extra(call)->role != ROLE_HANDLER) OBSERVE(task_fails, (call->finish, keys->refusal));
    failure_release(keys->refusal);
}

static void finish_serving(Local *local, Keys *served) {
    while (served) {
        Keys *keys = served;
        served = keys->next_served;
        for (const KeyUse *use = keys->uses; use < keys->uses + keys->count; use++) {
            if (use->taken) root_release(local, use->taken);
            if (use->receipt) event_signal(local, use->receipt);
        }
        if (keys->asking) rank_hooks->end_asking(keys->asking, keys->is_cancelled);
        if (keys->refusal) pass_on_refusal(keys);
        call_meet(local, keys->call, keys->to_meet);
        keys_free(local, keys);
    }
}

static void ask_unless_cancelled(const Keys *keys) {
    spin_lock(&named.lock);
    const bool is_cancelled = keys->is_cancelled;
    spin_unlock(&named.lock);
    if (!is_cancelled) rank_hooks->ask(keys->asking);
}

void keys_wait(Local *local, Call *call) {
    if (--call_known_extra(call)->unmet_before_keys) return;
    Keys *keys = call_extra(call)->keys, *served = NULL;
    if (keys->asking) ask_unless_cancelled(keys);
    spin_lock(&named.lock);
    keys->lacked = find_items(keys);
    if (keys->is_cancelled)
        stop_waiting(local, keys, &served);
    else if (keys->lacked)
        heap_push(&keys->lacked->queue->parked, &keys->by_age);
    else
        serve(local, keys, &served);
    spin_unlock(&named.lock);
    finish_serving(local, served);
}

/* In a call without keys, `unmet_before_keys` never reaches zero, so keys_wait does nothing. */
void call_task_finished(Local *local, Call *call) {
    keys_wait(local, call);
    call_meet(local, call, 1);
}

/* Its heap node is left for the next put to that key to free. */
static void abandon(Keys *keys) {
    detach_from_call(keys);
    keys->call = NULL;
}

void call_cancel(Local *local, Call *call, Failure *failure) {
    if (!failure) return;
    CallExtra *extra = call_extra(call);
    failure_add(&extra->failure, failure);
    spin_lock(&named.lock);
    Keys *keys = extra->keys, *served = NULL;
    const bool was_parked = keys && keys->lacked;
    if (keys) keys->is_cancelled = true;
    if (was_parked && keys->asking) {
        heap_pop(&keys->lacked->queue->parked);
        stop_waiting(local, keys, &served);
    } else if (was_parked) {
        abandon(keys);
    }
    spin_unlock(&named.lock);
    if (served)
        finish_serving(local, served);
    else if (was_parked)
        call_meet(local, call, 1);
}

void keys_give_handle(Keys *keys, Keys **handle) {
    keys->handle = handle;
    *handle = keys;
}

void keys_withdraw(Local *local, Keys **handle) {
    spin_lock(&named.lock);
    Keys *keys = *handle;
    Call *call = keys ? keys->call : NULL;
    if (keys) abandon(keys);
    spin_unlock(&named.lock);
    if (!call) return;
    call_extra(call)->role = ROLE_SKIPPED;
    call_meet(local, call, 1);
}

const char *keys_lacked(const Keys *keys, unsigned *index) {
    if (!keys->lacked) return NULL;
    *index = keys->lacked->index;
    return shown_key(keys->lacked->queue);
}

static Keys *serve_parked(Local *local, Queue *queue) {
    Keys *served = NULL;
    HeapNode *still_waiting = NULL;
    while (queue->head && queue->parked) {
        Keys *keys = CONTAINER_OF(heap_pop(&queue->parked), Keys, by_age);
        if (!keys->call) {
            leave_queues(keys);
            keys_free(local, keys);
            continue;
        }
        keys->lacked = find_items(keys);
        if (!keys->lacked)
            serve(local, keys, &served);
        else
            heap_push(keys->lacked->queue == queue ? &still_waiting : &keys->lacked->queue->parked,
                      &keys->by_age);
    }
    while (still_waiting) heap_push(&queue->parked, heap_pop(&still_waiting));
    return served;
}

static Item *item_new(Local *local, const Resolved *resolved, const Delivery *delivery) {
    if (resolved->data && !delivery->brings_keep) {
        frame_claim_borrowed(local, local->frame, resolved->data);
        root_keep(resolved->data);
        root_share(resolved->data);
    }
    Item *item = POOL_NEW(&local->pools, Item);
    *item = (Item){NULL,
                   resolved->data,
                   resolved->address,
                   resolved->bytes,
                   delivery->receipt,
                   delivery->refusal,
                   delivery->is_read_only};
    return item;
}

void named_deliver(Local *local, const char *key, const Resolved *resolved, const Delivery *delivery) {
    Item *item = item_new(local, resolved, delivery);
    spin_lock(&named.lock);
    Queue *queue = use_queue(key);
    const bool is_too_late = delivery->is_answer && queue->user_count == 1;
    const bool drops_head = (delivery->replaces_head && queue->head) || is_too_late;
    *(queue->head ? &queue->tail->next : &queue->head) = item;
    queue->tail = item;
    Event *dropped_receipt = drops_head ? queue->head->receipt : NULL;
    Data *dropped = drops_head ? drop_head(local, queue) : NULL;
    Keys *served = serve_parked(local, queue);
    leave_queue(queue);
    spin_unlock(&named.lock);
    if (dropped) root_release(local, dropped);
    if (dropped_receipt) event_signal(local, dropped_receipt);
    finish_serving(local, served);
}

void named_put(Local *local, const char *key, const Resolved *resolved, bool replaces_head) {
    named_deliver(
        local, key, resolved,
        &(Delivery){.is_read_only = resolved_is_read_only(resolved), .replaces_head = replaces_head});
}

Demand named_demand(const char *key) {
    Demand demand = {0};
    spin_lock(&named.lock);
    const Queue *queue = name_table_find(&queues, 0, key);
    if (queue) demand.has_head = queue->head;
    if (queue && queue->parked) {
        const Call *oldest = CONTAINER_OF(queue->parked, Keys, by_age)->call;
        demand.has_waiter = true;
        demand.is_urgent = !oldest || oldest->unmet == 1;
    }
    spin_unlock(&named.lock);
    return demand;
}
