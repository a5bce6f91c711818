/* Flow control for requests that keep memory on another rank until they are answered: remote calls, and takes
 * and peeks. A backlog sends its requests in order while less than its limit is unanswered, and holds the
 * rest. All is under the transport lock.
 *
 * Remote calls have a backlog for each rank. Takes and peeks that name one key alone have one for that key:
 * a key serves its oldest waiter first, so such a request loses nothing by waiting behind earlier ones. One
 * that names several keys might be the first that can be served, and must go at once. */
#ifndef GEARS_REMOTE_BACKLOG_H
#define GEARS_REMOTE_BACKLOG_H

#include "base/containers/list.h"
#include "remote/wire/keys.h"

#include <stdbool.h>

/* All zeros is one that has not entered. */
typedef struct BacklogEntry {
    void (*send)(struct BacklogEntry *entry);
    size_t charge;
    struct Backlog *backlog;
    struct BacklogEntry *next, **link; /* `link` is NULL unless it is held */
} BacklogEntry;

typedef struct Backlog {
    size_t charged;
    size_t limit; /* 0 for a key's, since those share one */
    QUEUE_OF(BacklogEntry) held;
    struct Backlog *next, **link; /* while it holds any */
} Backlog;

void backlog_open(void);

/* The backlog of a key, for an entry of charge 1. It lasts until its last entry leaves. */
Backlog *backlog_of_key(RankKey address);

/* Calls the entry's `send`, now or in its turn. */
void backlog_enter(Backlog *backlog, BacklogEntry *entry);

/* Once it is answered or cancelled. If it is still held, it is never sent. */
void backlog_leave(BacklogEntry *entry);

/* Sends all that are held for the key, so that an update or a call with several keys does not pass them. */
void backlog_flush(RankKey address);

/* For when the job would stall: the answers that are due may be waiting for a request that is held. */
bool backlog_holds_any(void);
void backlog_widen(void);

#endif
