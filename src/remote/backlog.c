#include "remote/backlog.h"

#include "base/name_table.h"
#include "base/numbers.h"
#include "remote/job.h"

enum { PETITION_CHARGE = 1024, LEAST_LIMIT = 64 };

typedef struct Backlog {
    Name name; /* the rank and the key */
    size_t sent_count;
    TAILQ_HEAD(, Petition) held;
    LIST_ENTRY(Backlog) link; /* while it holds any */
} Backlog;

static NameTable backlogs;
static LIST_HEAD(, Backlog) holding;
static size_t limit;

void backlog_open(void) { limit = larger(job.window / PETITION_CHARGE, LEAST_LIMIT); }

static void hold(Backlog *backlog, Petition *petition) {
    if (TAILQ_EMPTY(&backlog->held)) {
        TAILQ_INIT(&backlog->held);
        LIST_INSERT_HEAD(&holding, backlog, link);
    }
    TAILQ_INSERT_TAIL(&backlog->held, petition, link);
    petition->is_held = true;
}

static void stop_holding(Backlog *backlog, Petition *petition) {
    petition->is_held = false;
    TAILQ_REMOVE(&backlog->held, petition, link);
    if (TAILQ_EMPTY(&backlog->held)) LIST_REMOVE(backlog, link);
}

static void send_up_to(Backlog *backlog, size_t count) {
    for (Petition *petition; backlog->sent_count < count && (petition = TAILQ_FIRST(&backlog->held));) {
        stop_holding(backlog, petition);
        backlog->sent_count++;
        petition->send(petition);
    }
}

void backlog_enter(Petition *petition, Address address, void (*send)(Petition *petition)) {
    petition->send = send;
    petition->backlog = name_table_get(&backlogs, (uint64_t)address.rank, address.key, sizeof(Backlog));
    hold(petition->backlog, petition);
    send_up_to(petition->backlog, limit);
}

void backlog_leave(Petition *petition) {
    Backlog *backlog = petition->backlog;
    if (!backlog) return;
    if (petition->is_held)
        stop_holding(backlog, petition);
    else
        backlog->sent_count--;
    send_up_to(backlog, limit);
    if (!backlog->sent_count) name_table_remove(&backlogs, &backlog->name);
}

void backlog_flush(Address address) {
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
