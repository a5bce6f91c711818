/* The context layer's state for each thread. That layer starts no thread and runs no gear: it leaves the
 * calls that became ready here, for the scheduler. */
#ifndef GEARS_LOCAL_H
#define GEARS_LOCAL_H

#include "base/interval.h"
#include "base/pool.h"
#include "base/spin.h"
#include "context/task/copies.h"

typedef struct Call Call;
typedef struct Edge Edge;
typedef struct Frame Frame;
typedef struct Plain Plain;
typedef struct Watched Watched;

/* Whether a read or a write is settled: of some bytes, of the rest of a section, or of all of a data gear. */
typedef enum Question {
    QUESTION_READ,
    QUESTION_WRITE,
    QUESTION_READ_REST,
    QUESTION_WRITE_REST,
    QUESTION_READ_ALL,
    QUESTION_WRITE_ALL,
    QUESTIONS
} Question;

enum { KNOWN_WAYS = 4 };

/* See handed_on.h and settled.h. */
typedef struct Touches {
    const Frame *noted;          /* it has handed something on since its last touch of a data gear */
    uint32_t frame_count;        /* of those on this thread that have handed something on */
    int until_tidy, tidy_period; /* in touches */

    /* Gaps between all that this gear could have handed on, while the pool has so many regions. */
    const Frame *gaps_for;
    unsigned region_count, next_gap;
    Interval gaps[KNOWN_WAYS];

    /* The rest is dropped when this frame hands something on. */
    const Frame *known_for;
    uint32_t next_made, fetched_bytes;
    uint8_t searches, next_way[QUESTIONS];
    Interval known[QUESTIONS][KNOWN_WAYS]; /* addresses for which the answer is yes */
} Touches;

typedef struct Local {
    Frame *frame; /* the running gear's, or the thread's own */
    Call *ready;  /* linked by `next` */

    /* The data gears that this thread's running gears have made, outermost gear first. */
    Data **made;
    uint32_t made_count, made_capacity;

    /* The cache of data_near. */
    uintptr_t near_first, near_bytes;
    Data *last_far;

    Data *wraps_to_fetch; /* released wraps that may need a writeback; linked by `next_to_free` */

    const Call *handled; /* the call whose handlers are being made */

    /* Work lists, so that cascades of signals and frees need no recursion. */
    Edge *edges_to_follow;
    Data *data_to_free;
    bool is_following_edges, is_freeing_data;

    uint64_t tasks_made;
    int unreported_calls; /* see call_live_count */
    bool has_added_calls; /* it has reported a rise, or the throttle last found too many */
    bool wants_padded_events;
    bool was_turn_taken; /* its last commute call had to queue */
    SpinLock root_lock;  /* guards the root scopes that only this thread uses; see root.h */
    PoolCache pools;
    Touches touches;
    Watched *watched;    /* the innermost; see leases.h */
    Plain *plain;        /* the innermost; see plain.h */
    uint32_t retired_at; /* a guess at an index in `made`; see stores.c */
} Local;

#endif
