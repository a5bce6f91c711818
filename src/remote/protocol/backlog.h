/* Flow control for takes and peeks of other ranks' keys. All at the desk.
 *
 * Each that is unanswered keeps a record on the key's rank. A key serves its oldest waiter first, so one that
 * names nothing else loses nothing by waiting here, behind a window's worth of earlier ones for that key. Any
 * other might be the first that can be served, and must go at once. */
#ifndef GEARS_REMOTE_BACKLOG_H
#define GEARS_REMOTE_BACKLOG_H

#include "remote/wire/keys.h"

#include <stdbool.h>
#include <sys/queue.h>

/* All zeros is one that has not entered. */
typedef struct BacklogEntry {
    void (*send)(struct BacklogEntry *entry);
    struct Backlog *backlog;
    TAILQ_ENTRY(BacklogEntry) link;
    bool is_held;
} BacklogEntry;

void backlog_open(void);

/* Calls `send`, now or in its turn. */
void backlog_enter(BacklogEntry *entry, RankKey address, void (*send)(BacklogEntry *entry));

/* Once it is answered or cancelled. If it is still held, it is never sent. */
void backlog_leave(BacklogEntry *entry);

/* Sends all that are held for the key, so that an update or a call with several keys does not pass them. */
void backlog_flush(RankKey address);

/* For when nothing else can move: the answers that are due may be waiting for what a held one would do. */
bool backlog_holds_any(void);
void backlog_widen(void);

#endif
