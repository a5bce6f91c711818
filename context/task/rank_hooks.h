/* The callbacks from the runtime into src/remote/, in a program that is linked for several MPI ranks. */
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

/* The first byte of a key from gears_rank_key; and that of the private key on which a call waits for another
 * rank's answer. Reports show the latter from after its first space. */
enum { KEY_RANK_MARK = 0x1f, KEY_ANSWER_MARK = 0x1e };

typedef struct Asking Asking;

typedef struct RankHooks {
    /* `join_job` is called before the runtime starts for `__code main`. `adopt_main` returns the Task that is
     * to count main in place of `main`, which then finishes when the whole job does. */
    Failure *(*join_job)(void);
    Task *(*adopt_main)(Local *local, Task *main);
    /* In gears_shutdown, after the thread's own tasks: serves the other ranks until all are done. */
    Failure *(*leave_job)(void);
    /* As the process is about to end. It may not return. */
    void (*exit)(int status);
    /* "rank N: " for lines that every rank prints, or nothing if there is only one. */
    const char *(*label)(void);

    /* Called by an idle worker. Calls that become ready are left in its Local. */
    void (*poll)(void);
    /* Whether that worker should go on polling rather than sleep. */
    bool (*expects_message)(void);
    /* Whether stalls are detected across the ranks, and so not in this process alone. */
    bool (*watches_for_stalls)(void);
    /* Called before a thread blocks in gears_wait. Returns whether it has waited for the semaphore. */
    bool (*wait)(sem_t *semaphore);

    /* For a request whose place names a rank: checks that it can run there; and returns its call's place,
     * without the rank if that is this one. */
    Failure *(*check_call)(const gears_request *request, const gears_gear *gear);
    gears_place (*settle_place)(gears_place place);
    /* Takes over a ready call whose place names a rank, and whose data gears are on the host. */
    void (*depart)(Call *call);
    /* Whether such a call may still be using their memory. */
    bool (*is_transferring)(void);

    /* Replaces named_put for a key that begins with KEY_RANK_MARK. */
    Failure *(*put)(const char *key, const Resolved *resolved, bool replaces_head, gears_site site);
    /* For a call with such a key. `names` has each argument's key or NULL, and gets the local keys to wait
     * on. Returns NULL if all are this rank's; otherwise the call takes from each, after `ask`. */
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
