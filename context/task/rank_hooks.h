/* Where the runtime hands over to src/remote/, in a program that is linked for several ranks. */
#ifndef GEARS_RANK_HOOKS_H
#define GEARS_RANK_HOOKS_H

#include "context/task/task.h"

#include <semaphore.h>

/* A place has 1 + its rank above the bits of the place within that rank. */
enum { PLACE_RANK_SHIFT = 13, PLACE_FIRST_RANK = 1 << PLACE_RANK_SHIFT };

ALWAYS_INLINE bool place_names_rank(gears_place place) { return UNLIKELY(place >= PLACE_FIRST_RANK); }
ALWAYS_INLINE int place_rank(gears_place place) { return (place >> PLACE_RANK_SHIFT) - 1; }
ALWAYS_INLINE gears_place place_within_rank(gears_place place) {
    return place_names_rank(place) ? place & (PLACE_FIRST_RANK - 1) : place;
}

/* What gears_rank_key makes begins with the first. A call waits for another rank's answer on a key of its
 * own, which begins with the second, and has the text to show after its first space. */
enum { KEY_RANK_MARK = 0x1f, KEY_ANSWER_MARK = 0x1e };

typedef struct Asking Asking;

typedef struct RankHooks {
    /* Before the runtime starts for `__code main`; and the Task that main is to count in, in place of its
     * own, which then finishes when the job does. */
    Failure *(*join_job)(void);
    Task *(*adopt_main)(Local *local, Task *main);
    /* In gears_shutdown, after the thread's own tasks: serves the other ranks until all are done. */
    Failure *(*leave_job)(void);
    /* As the process is about to end. It may not return. */
    void (*exit)(int status);
    /* "rank N: " for lines that every rank prints, or nothing if there is only one. */
    const char *(*label)(void);

    /* For a worker with nothing to do. What becomes ready is left in its Local. */
    void (*poll)(void);
    /* Whether that worker should go on polling rather than sleep. */
    bool (*expects_message)(void);
    /* Whether stalls are looked for across the ranks, and so not in this process alone. */
    bool (*watches_for_stalls)(void);
    /* For a thread that is about to block in gears_wait. Gives whether it has waited for the semaphore. */
    bool (*wait)(sem_t *semaphore);

    /* For a request whose place names a rank: whether it can go there; and the place for its call, which
     * names no rank if it is this one. */
    Failure *(*check_call)(const gears_request *request, const gears_gear *gear);
    gears_place (*settle_place)(gears_place place);
    /* Takes over a ready call whose place names a rank, and whose data gears are on the host. */
    void (*depart)(Call *call);
    /* Whether such a call may still be using their memory. */
    bool (*is_transferring)(void);

    /* For a key that begins with the mark; it stands for named_put. */
    Failure *(*put)(const char *key, const Resolved *resolved, bool replaces_head, gears_site site);
    /* For a call with such a key. `names` has the key of each argument, or NULL, and gets those to wait on
     * here. Gives NULL if all are this rank's; otherwise the call takes from each, once it has asked. */
    Asking *(*plan_asking)(const Call *call, const gears_argument *arguments, unsigned count,
                           const char **names);
    void (*ask)(Asking *asking);
    void (*end_asking)(Asking *asking, bool is_cancelled);
    /* Takes the allocation of a STORAGE_RECEIVED data gear that is being freed. */
    void (*recycle)(void *allocation);
} RankHooks;

/* NULL in an ordinary program. It is set before main. */
extern HIDDEN const RankHooks *rank_hooks;

#endif
