/* What a running gear or thread has handed on, so that its touches can be found by address (settled.h).
 *
 * Its holds and the slab cells that it made can be found already. Only the other data gears are *listed*, in
 * a tree by address. The list holds none of them, so an entry may be stale; see root_try_retain.
 *
 * Invariant: gears_handed_on is not 0 while the thread's running frame `has_handed_on`. A nested frame finds
 * it as it was, so that entering one costs nothing; a frame that changes it sets it again as it leaves. */
#ifndef GEARS_HANDED_ON_H
#define GEARS_HANDED_ON_H

#include "base/containers/treap.h"
#include "context/frame/frame.h"

typedef struct Listed {
    TreapNode node; /* its addresses */
    Data *data;
    bool has_writer;
} Listed;

void handed_on_begin(Local *local, Frame *frame);
void handed_on_list_slowly(Local *local, Frame *frame, Data *data, gears_mode mode);

/* One that overlaps these addresses, or NULL. */
ALWAYS_INLINE Listed *handed_on_find(const Frame *frame, Interval addresses) {
    return (Listed *)treap_find(frame->listing.root, addresses.first, addresses.end);
}

ALWAYS_INLINE bool is_listed_as(const Listed *listed, const Data *data) {
    return listed->data == data && listed->node.start == (uintptr_t)data->memory &&
           listed->node.end - listed->node.start == data->bytes;
}

ALWAYS_INLINE void handed_on_list(Local *local, Frame *frame, Data *data, gears_mode mode) {
    Listed *root = (Listed *)frame->listing.root;
    if (root && is_listed_as(root, data))
        root->has_writer |= mode_writes(mode);
    else
        handed_on_list_slowly(local, frame, data, mode);
}

/* After the frame has claimed from one of its holds. */
ALWAYS_INLINE void handed_on_note(Local *local, Frame *frame) {
    if (local->touches.noted != frame) handed_on_begin(local, frame);
}

/* After it has claimed in a root scope, with no lock held. */
ALWAYS_INLINE void handed_on_note_root(Local *local, Frame *frame, Data *data, gears_mode mode,
                                       bool is_made) {
    handed_on_note(local, frame);
    if (!is_made || data->storage != STORAGE_CELL) handed_on_list(local, frame, data, mode);
}

/* These addresses are no longer a gap between what the running frame has handed on. */
void handed_on_note_addresses(Local *local, Interval addresses);

/* Before the running frame gives up a hold. It may still touch a data gear that has others, and a wrap's
 * memory. */
void handed_on_note_release(Local *local, Data *data, bool is_made);

/* The running frame has gone directly to a gear with other holds. */
ALWAYS_INLINE void handed_on_note_goto(Local *local) { local->touches.gaps_for = NULL; }

void handed_on_unlist(Local *local, Frame *frame, Listed *listed);

/* The running frame has nothing to wait for. */
void handed_on_forget(Local *local, Frame *frame);

/* For a frame that `has_changed_flag`, as it is left. */
void handed_on_leave(Local *local, Frame *frame);

#endif
