#include "context/frame/handed_on.h"

#include "base/numbers.h"
#include "context/frame/settled.h"

enum { FEWEST_TO_SWEEP = 64 };

_Thread_local int gears_handed_on;

void handed_on_begin(Local *local, Frame *frame) {
    Touches *touches = &local->touches;
    touches->noted = frame;
    touches->known_for = NULL;
    gears_handed_on = 1;
    if (frame->has_handed_on) return;
    frame->has_handed_on = frame->has_changed_flag = true;
    frame->listing = (Listing){.sweep_at = FEWEST_TO_SWEEP};
    touches->frame_count++;
}

static Listed *listed_of(TreapNode *node) { return (Listed *)node; }

static void free_listed(Local *local, Frame *frame, Listed *listed) {
    POOL_FREE(&local->pools, listed);
    frame->listing.count--;
}

void handed_on_unlist(Local *local, Frame *frame, Listed *listed) {
    treap_remove(&frame->listing.root, &listed->node);
    free_listed(local, frame, listed);
}

/* Returns the tree without what is settled. */
static TreapNode *sweep(Local *local, Frame *frame, TreapNode *tree) {
    if (!tree) return NULL;
    tree->left = sweep(local, frame, tree->left);
    tree->right = sweep(local, frame, tree->right);
    if (!settled_is_all_of(local, frame, listed_of(tree))) return tree;
    TreapNode *rest = treap_merge(tree->left, tree->right, NULL, NULL);
    free_listed(local, frame, listed_of(tree));
    return rest;
}

void handed_on_list_slowly(Local *local, Frame *frame, Data *data, gears_mode mode) {
    Listing *listing = &frame->listing;
    const uintptr_t first = (uintptr_t)data->memory, end = first + data->bytes;
    if (first == end || data->storage == STORAGE_PLAIN) return;
    for (Listed *old; (old = handed_on_find(frame, (Interval){first, end}));) {
        if (is_listed_as(old, data)) {
            old->has_writer |= mode_writes(mode);
            return;
        }
        handed_on_unlist(local, frame, old);
    }
    if (listing->count >= listing->sweep_at) {
        listing->root = sweep(local, frame, listing->root);
        listing->sweep_at = 2 * listing->count + FEWEST_TO_SWEEP;
    }
    Listed *listed = POOL_NEW(&local->pools, Listed);
    *listed = (Listed){treap_node(first, end), data, mode_writes(mode)};
    treap_insert(&listing->root, &listed->node, NULL, NULL);
    listing->count++;
    handed_on_note_addresses(local, (Interval){first, end});
}

void handed_on_note_addresses(Local *local, Interval addresses) {
    for (Interval *gap = local->touches.gaps; gap < local->touches.gaps + KNOWN_WAYS; gap++)
        if (gap->first <= addresses.end && addresses.first < gap->end) *gap = (Interval){0};
}

void handed_on_note_release(Local *local, Data *data, bool is_made) {
    Frame *frame = local->frame;
    if (!frame->has_handed_on) return;
    if (is_made) local->touches.next_made = frame->first_made; /* the last one takes its place */
    const uintptr_t first = (uintptr_t)data->memory;
    if (data->storage == STORAGE_WRAP) {
        root_share(data);
    } else if (data->holds == 1 && data->keeps == !is_made) {
        Listed *listed = handed_on_find(frame, (Interval){first, first + data->bytes});
        if (listed) handed_on_unlist(local, frame, listed);
    } else if (is_made && data->storage == STORAGE_CELL && data_flags(data) & DATA_KEPT) {
        handed_on_list(local, frame, data, GEARS_INOUT);
    }
}

static void free_tree(Local *local, Frame *frame, TreapNode *tree) {
    for (TreapNode *right; tree; tree = right) {
        right = tree->right;
        free_tree(local, frame, tree->left);
        free_listed(local, frame, listed_of(tree));
    }
}

ALWAYS_INLINE void end_handing_on(Local *local, Frame *frame) {
    local->touches.noted = local->touches.known_for = NULL;
    if (!frame->has_handed_on) return;
    if (frame->listing.root) free_tree(local, frame, frame->listing.root);
    frame->has_handed_on = false;
    local->touches.frame_count--;
}

void handed_on_forget(Local *local, Frame *frame) {
    for (uint32_t index = 0; frame->has_handed_on && index < frame->hold_count; index++)
        frame->holds[index].is_handed_on = false;
    end_handing_on(local, frame);
    frame->has_changed_flag = true;
    gears_handed_on = 0;
}

void handed_on_leave(Local *local, Frame *frame) {
    end_handing_on(local, frame);
    if (local->touches.gaps_for == frame) local->touches.gaps_for = NULL;
    gears_handed_on = local->touches.frame_count != 0;
}
