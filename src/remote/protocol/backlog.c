#include "remote/protocol/backlog.h"

#include "base/containers/name_table.h"
#include "base/numbers.h"
#include "remote/wire/job.h"

enum { TAKE_BYTES = 1024, LEAST_KEY_LIMIT = 64 };

typedef struct KeyBacklog {
    Name name; /* the rank and the key */
    Backlog backlog;
} KeyBacklog;

static NameTable keys;
static Backlog *holding;
static size_t key_limit;

void backlog_open(void) { key_limit = larger(job.window / TAKE_BYTES, LEAST_KEY_LIMIT); }

Backlog *backlog_of_key(RankKey address) {
    KeyBacklog *key = name_table_get(&keys, (uint64_t)address.rank, address.key, sizeof *key);
    return &key->backlog;
}

static void stop_holding(Backlog *backlog, BacklogEntry *entry) {
    QUEUE_LEAVE(&backlog->held, entry);
    if (!backlog->held.first) LIST_LEAVE(backlog);
}

static void send_up_to(Backlog *backlog, size_t limit) {
    for (BacklogEntry *entry; backlog->charged < limit && (entry = backlog->held.first);) {
        stop_holding(backlog, entry);
        backlog->charged += entry->charge;
        entry->send(entry);
    }
}

static void send_to_limit(Backlog *backlog) {
    send_up_to(backlog, backlog->limit ? backlog->limit : key_limit);
}

void backlog_enter(Backlog *backlog, BacklogEntry *entry) {
    entry->backlog = backlog;
    if (!backlog->held.first) LIST_PUSH(&holding, backlog);
    QUEUE_APPEND(&backlog->held, entry);
    send_to_limit(backlog);
}

void backlog_leave(BacklogEntry *entry) {
    Backlog *backlog = entry->backlog;
    if (!backlog) return;
    if (entry->link)
        stop_holding(backlog, entry);
    else
        backlog->charged -= entry->charge;
    send_to_limit(backlog);
    if (!backlog->limit && !backlog->charged)
        name_table_remove(&keys, &CONTAINER_OF(backlog, KeyBacklog, backlog)->name);
}

void backlog_flush(RankKey address) {
    KeyBacklog *key = name_table_find(&keys, (uint64_t)address.rank, address.key);
    if (key) send_up_to(&key->backlog, SIZE_MAX);
}

bool backlog_holds_any(void) { return holding; }

void backlog_widen(void) {
    const size_t wider_key_limit = 2 * key_limit;
    for (Backlog *backlog = holding, *next; backlog; backlog = next) {
        next = backlog->next;
        if (backlog->limit)
            backlog->limit = 2 * backlog->charged;
        else
            key_limit = wider_key_limit;
        send_to_limit(backlog);
    }
}
