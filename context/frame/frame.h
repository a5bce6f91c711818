/* A frame is the context of a running gear, with a Hold for each of its data parameters. It lives on its
 * thread's stack, and only that thread touches it. A thread outside any gear has a frame too, with no gear.
 *
 * An *inline* task, one that runs at its par goto, makes no claims: its starter is suspended, so it *borrows*
 * the data gears that nothing else can reach. Before one of those can reach another thread,
 * frame_claim_borrowed turns each borrow of it into a real claim. */
#ifndef GEARS_FRAME_H
#define GEARS_FRAME_H

#include "context/data/root.h"
#include "context/deps/call.h"

#include <setjmp.h>

typedef struct Hold Hold;
struct Hold {
    Data *data; /* NULL for an empty section */
    char *address;
    size_t bytes;
    union {
        Event *done;  /* NULL if there is no claim to release */
        Hold *lender; /* if `is_borrowed`; NULL for the root scope */
    };
    Scope scope;
    union {
        struct {
            bool leader;  /* overlapping parameters share the claim and scope of one, the leader */
            uint8_t mode; /* a gears_mode */
            bool is_borrowed;
            bool has_makers_hold; /* a goto moved the maker's hold here; it ends with this one */
            bool needs_check;     /* borrowing it takes the slow path */
            bool is_kept;         /* an inline task's claim in the root scope of a kept data gear */
            bool is_handed_on;    /* a touch may have to wait; see handed_on.h */
        };
        uint64_t all_marks;
    };
    Pitch pitch;  /* a block always `needs_check` */
    Hold *shared; /* the leader, if it has one */
};

/* See handed_on.h. */
typedef struct Listing {
    struct TreapNode *root;
    uint32_t count, sweep_at;
} Listing;

struct Frame {
    gears_context context;
    const gears_site *site;
    Frame *outer; /* on this thread's stack */
    Hold *holds;  /* NULL outside a gear */
    uint32_t hold_count;
    uint32_t first_made;          /* its temporary data gears are local->made from here on */
    int64_t started;              /* if there are `children` */
    Listing listing;              /* if it `has_handed_on` */
    jmp_buf *unwind;              /* if it `can_unwind` */
    const gears_request *request; /* if it `has_leases` */
    char *first_spawn;            /* the top of the thread's spawns as it was entered */
    uint8_t depth;
    /* The rest starts out zero. */
    Task *finish;   /* counts this chain; NULL while it runs inline */
    Task *children; /* open, or NULL */
    Failure *failure;
    bool has_claims;
    bool has_leases; /* an inline task's, which are recorded only if it outlasts its par goto */
    bool can_unwind; /* see unwind.h */
    bool has_handed_on, has_changed_flag; /* see handed_on.h */
};

ALWAYS_INLINE Hold *hold_leader(Hold *hold) { return UNLIKELY(hold->leader) ? hold->shared : hold; }

/* Sets all but `done` and `shared`. In parts, because gcc would clear the whole hold with a slow `rep stos`.
 */
ALWAYS_INLINE void hold_start(Hold *hold, Data *data, char *address, size_t bytes, gears_mode mode) {
    hold->data = data;
    hold->address = address;
    hold->bytes = bytes;
    __builtin_memset((char *)hold + offsetof(Hold, scope), 0, offsetof(Hold, shared) - offsetof(Hold, scope));
    hold->mode = (uint8_t)mode;
}

ALWAYS_INLINE void hold_set_pitch(Hold *hold, Pitch pitch) {
    if (LIKELY(!pitch.row)) return;
    hold->pitch = pitch;
    hold->needs_check = true;
}

ALWAYS_INLINE Block hold_block(const Hold *hold) {
    return (Block){(uintptr_t)hold->address, hold->bytes, hold->pitch};
}

/* `hold` is a leader. */
ALWAYS_INLINE Grant hold_claim_block(Local *local, Hold *hold, const Range *range, Pitch pitch,
                                     gears_mode mode) {
    hold->needs_check = hold->is_handed_on = true;
    return scope_claim(local, &hold->scope, range, pitch,
                       range->bytes == hold->bytes && (!hold->leader || !range->bytes), mode);
}

ALWAYS_INLINE Grant hold_claim(Local *local, Hold *hold, const Range *range, gears_mode mode) {
    return hold_claim_block(local, hold, range, NO_PITCH, mode);
}

/* An argument, resolved to its data gear. */
typedef struct Resolved {
    Data *data;
    char *address;
    size_t bytes;
    Hold *source; /* NULL for the root scope */
    Pitch pitch;
} Resolved;

ALWAYS_INLINE Block resolved_block(const Resolved *resolved) {
    return (Block){(uintptr_t)resolved->address, resolved->bytes, resolved->pitch};
}

ALWAYS_INLINE Range range_of(Data *data, const char *address, size_t bytes) {
    return (Range){data, data ? (size_t)(address - data->memory) : 0, bytes};
}

/* For two ranges of one data gear. An empty data gear overlaps itself. */
ALWAYS_INLINE bool bytes_overlap(const char *a, size_t a_bytes, const char *b, size_t b_bytes) {
    return a == b || (a < b + b_bytes && b < a + a_bytes);
}

ALWAYS_INLINE bool parts_overlap(Block a, Block b) {
    return bytes_overlap((char *)a.first, a.bytes, (char *)b.first, b.bytes) &&
           (LIKELY(!(a.pitch.row | b.pitch.row)) || blocks_overlap(&a, &b));
}

ALWAYS_INLINE bool bytes_cover(const char *outer, size_t outer_bytes, const char *inner, size_t inner_bytes) {
    return outer <= inner && inner + inner_bytes <= outer + outer_bytes;
}

ALWAYS_INLINE bool mode_allows(gears_mode held, gears_mode wanted) {
    return (held >= GEARS_OUT && held <= GEARS_COMMUTE) || held == wanted;
}

const char *mode_name(gears_mode mode);

ALWAYS_INLINE bool frame_has_made(const Local *local, const Frame *frame, const Data *data) {
    const uint32_t index = atomic_load_explicit(&data->made_index, memory_order_relaxed);
    return index >= frame->first_made && index < local->made_count && local->made[index] == data;
}

/* Gives the maker's hold on a new data gear to the running gear or, outside one, to the thread. */
void frame_adopt(Local *local, Data *data);

/* The same, inside a gear, if the list has room. */
ALWAYS_INLINE void frame_adopt_quickly(Local *local, Data *data) {
    const uint32_t index = local->made_count++;
    data_set_private_to(data, local->frame);
    atomic_store_explicit(&data->made_index, index, memory_order_relaxed);
    local->made[index] = data;
}

/* Takes one that frame_has_made off the list, and leaves the maker's hold to the caller. */
ALWAYS_INLINE void frame_disown(Local *local, Data *data) {
    data_set_private_to(data, NULL);
    const uint32_t index = atomic_load_explicit(&data->made_index, memory_order_relaxed);
    Data *last = local->made[--local->made_count];
    local->made[index] = last;
    atomic_store_explicit(&last->made_index, index, memory_order_relaxed);
}

void frame_open_children(Local *local, Frame *frame);

/* The open Task that counts the frame's children. */
ALWAYS_INLINE Task *frame_children(Local *local, Frame *frame) {
    if (UNLIKELY(!frame->children)) frame_open_children(local, frame);
    return frame->children;
}

/* Before the running gear or thread ends its hold. If it, or its starter, has started many tasks, the data
 * gear counts in their HeldMemory until its claims are released. */
void frame_count_held(Local *local, Data *data);

/* As frame_children, and counts one more child. */
ALWAYS_INLINE Task *frame_count_child(Local *local, Frame *frame) {
    Task *children = frame_children(local, frame);
    frame->started++;
    OBSERVE(child_counted, (local, frame));
    return children;
}

ALWAYS_INLINE int64_t frame_unfinished(const Frame *frame) {
    return frame->children ? task_unfinished(frame->children, frame->started) : 0;
}

/* What few calls have: blocks, overlapping parameters, `pass` claims, empty sections, and a handler's role.
 */
void frame_complete_holds(const Call *call, Hold *holds);

/* Fills `holds` and `views` from a ready call's claims. */
ALWAYS_INLINE void frame_take_claims(const Call *call, Hold *holds, gears_view *views) {
    const gears_parameter *const *parameters = call->gear->data_parameters;
    uintptr_t is_unusual = call->has_extra | (call->flags & (CALL_HAS_MERGED | CALL_HAS_BLOCKS));
    Hold *hold = holds;
    for (const Claim *claim = call->claims, *end = claim + call->gear->data_count; claim != end; claim++) {
        hold_start(hold, claim->data, claim->address, claim->bytes, (*parameters++)->mode);
        hold++->done = claim->done;
        *views++ = (gears_view){claim->address, claim->bytes};
        prefetch_for_write(claim->done);
        is_unusual |= claim->data ? claim->state : 1;
    }
    if (UNLIKELY(is_unusual)) frame_complete_holds(call, holds);
}

void frame_claim_borrowed(Local *local, Frame *frame, const Data *data);

/* Releases a claim once all that it was handed on to has ended. With a failure, what it could write is
 * then poisoned. */
void hold_close(Local *local, Frame *frame, Hold *hold, Failure *failure);

/* Ends the maker's hold on a data gear. */
void frame_end_maker(Local *local, Data *data, Failure *failure);

ALWAYS_INLINE void frame_end_made(Local *local, const Frame *frame, Failure *failure) {
    while (local->made_count > frame->first_made) {
        Data *data = local->made[--local->made_count];
        if (data_is_private_to(data, frame) && data_try_free_quickly(local, data)) continue;
        data_set_private_to(data, NULL);
        frame_end_maker(local, data, failure);
    }
}

/* Whether its claim is all that there is to release. */
ALWAYS_INLINE bool hold_is_simple(const Hold *hold) {
    const Hold other = {.is_borrowed = true, .has_makers_hold = true, .is_kept = true};
    return !((hold->all_marks & other.all_marks) | (uintptr_t)hold->scope.before |
             (uintptr_t)hold->scope.current);
}

/* Called as the body ends. A hold that is still borrowed has never left this thread. */
ALWAYS_INLINE void frame_close_holds(Local *local, Frame *frame, Failure *failure) {
    Hold *hold = frame->holds;
    for (uint32_t left = frame->hold_count; left; left--, hold++) {
        if (!failure && hold_is_simple(hold)) {
            if (hold->done) event_signal(local, hold->done);
        } else if (failure || !hold->is_borrowed ||
                   (hold->has_makers_hold && !data_try_free_quickly(local, hold->data))) {
            hold_close(local, frame, hold, failure);
        }
    }
    frame_end_made(local, frame, failure);
}

#endif
