#include "remote/protocol/backlog.h"

#include "base/name_table.h"
#include "base/numbers.h"
#include "remote/wire/job.h"

enum { ENTRY_CHARGE = 1024, LEAST_LIMIT = 64 };

typedef struct Backlog {
    Name name; /* the rank and the key */
    size_t sent_count;
    TAILQ_HEAD(, BacklogEntry) held;
    LIST_ENTRY(Backlog) link; /* while it holds any */
} Backlog;

static NameTable backlogs;
static LIST_HEAD(, Backlog) holding;
static size_t limit;

void backlog_open(void) { limit = larger(job.window / ENTRY_CHARGE, LEAST_LIMIT); }

static void hold(Backlog *backlog, BacklogEntry *entry) {
    if (TAILQ_EMPTY(&backlog->held)) {
        TAILQ_INIT(&backlog->held);
        LIST_INSERT_HEAD(&holding, backlog, link);
    }
    TAILQ_INSERT_TAIL(&backlog->held, entry, link);
    entry->is_held = true;
}

static void stop_holding(Backlog *backlog, BacklogEntry *entry) {
    entry->is_held = false;
    TAILQ_REMOVE(&backlog->held, entry, link);
    if (TAILQ_EMPTY(&backlog->held)) LIST_REMOVE(backlog, link);
}

static void send_up_to(Backlog *backlog, size_t count) {
    for (BacklogEntry *entry; backlog->sent_count < count && (entry = TAILQ_FIRST(&backlog->held));) {
        stop_holding(backlog, entry);
        backlog->sent_count++;
        entry->send(entry);
    }
}

void backlog_enter(BacklogEntry *entry, RankKey address, void (*send)(BacklogEntry *entry)) {
    entry->send = send;
    entry->backlog = name_table_get(&backlogs, (uint64_t)address.rank, address.key, sizeof(Backlog));
    hold(entry->backlog, entry);
    send_up_to(entry->backlog, limit);
}

void backlog_leave(BacklogEntry *entry) {
    Backlog *backlog = entry->backlog;
    if (!backlog) return;
    if (entry->is_held)
        stop_holding(backlog, entry);
    else
        backlog->sent_count--;
    send_up_to(backlog, limit);
    if (!backlog->sent_count) name_table_remove(&backlogs, &backlog->name);
}

void backlog_flush(RankKey address) {
    Backlog *backlog = name_table_find(&backlogs, (uint64_t)address.rank, address.key);
    if (backlog) send_up_to(backlog, SIZE_MAX);
}

bool backlog_holds_any(void) { return !LIST_EMPTY(&holding); }

void backlog_widen(void) {
    if (backlog_holds_any()) limit *= 2;
    for (Backlog *backlog = LIST_FIRST(&holding), *next; backlog; backlog = next) {
        next = LIST_NEXT(backlog, link);
        send_up_to(backlog, limit);
    }
}
