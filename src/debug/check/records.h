/* The checker's records: which running body may not touch which bytes of which data gear.
 *
 * A *ban* forbids a body to write, or to touch at all, bytes that it has handed on. A *guard* holds one
 * body's bans on one data gear. It is *armed*, with its banned pages protected, only while no other running
 * body or device job uses that data gear; otherwise it is *pending* until it can be armed. Banned bytes that
 * do not fill a page are covered by a hash, which finds only writes.
 *
 * One lock guards all the records. The signal handler takes it too, so nothing may touch a protected page
 * while it holds the lock. */
#ifndef GEARS_CHECK_RECORDS_H
#define GEARS_CHECK_RECORDS_H

#include "context/frame/frame.h"
#include "debug/system/pages.h"

enum { REMEMBERED_HANDOVERS = 4 };

/* Bytes that a body has handed on to a gear or put under a key. */
typedef struct Handover {
    Span span;
    bool allows_reading, is_put;
    gears_site site; /* with no file if it is not known */
    char to[96];
    Pitch pitch; /* if the span is a block's */
} Handover;

static inline Block handover_block(const Handover *handover) {
    return (Block){handover->span.offset, handover->span.bytes, handover->pitch};
}

typedef struct CheckedBody CheckedBody;
typedef struct Guard Guard;

/* The checker's record of a data gear. */
typedef struct CheckedData {
    Attachment base;
    Data *data;
    Pages pages; /* its pages that hold nothing else */
    Guard *guards, *armed;
    struct CheckedData *next_armed, **armed_link;
} CheckedData;

struct Guard {
    CheckedBody *body;
    CheckedData *checked;
    Guard *next_on_data, *older, *newer, *next_pending, **pending_link;
    RangeSet no_write, no_touch, put; /* the others are within the first; no touch lifts the ban on `put` */
    size_t ranges;                    /* of no_write */
    uint64_t hash;
    bool is_parameter, is_hashed;
    bool is_watched; /* for writes, since its body began; see unwritten.h */
    unsigned handover_count;
    Handover handovers[REMEMBERED_HANDOVERS];
};

/* A running gear, or a thread outside any. It is paused while the runtime works for it. */
struct CheckedBody {
    CheckedBody *outer;
    const Frame *frame;
    Guard *oldest, *newest, *pending;
    uint64_t delegated; /* a bit for each data parameter that it has handed on to be written */
    bool is_paused, is_exempt;
};

extern HIDDEN _Thread_local CheckedBody *body_current FIXED_TLS;

void records_lock(void);
void records_unlock(void);

static inline bool guard_is_armed(const Guard *guard) { return guard->checked->armed == guard; }

/* A remembered handover, where age 0 is the latest; otherwise NULL. */
static inline const Handover *guard_handover(const Guard *guard, unsigned age) {
    if (age >= guard->handover_count || age >= REMEMBERED_HANDOVERS) return NULL;
    return &guard->handovers[(guard->handover_count - 1 - age) % REMEMBERED_HANDOVERS];
}

#endif
