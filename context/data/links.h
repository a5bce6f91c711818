/* A *link* is a pointer to a data gear that generated code has stored in memory that may outlive the data
 * gear's maker. All the links to one data gear share a keep, which ends with the last of them. A link ends
 * when its slot is written again or freed. Cycles that nothing else reaches are collected as the links grow.
 *
 * One lock guards them all. It comes before the locks of root scopes, and no hold is dropped under it. */
#ifndef GEARS_LINKS_H
#define GEARS_LINKS_H

#include "base/containers/treap.h"
#include "context/task/local.h"

extern HIDDEN atomic_size_t link_count;

ALWAYS_INLINE bool links_exist(void) { return atomic_load_explicit(&link_count, memory_order_relaxed); }

/* Records that the slot holds `value`. That is a link if it points into a data gear that has links, or into
 * `data`, which may be NULL, and which the caller holds. One that the program itself keeps gets none. */
void links_add(Local *local, uintptr_t slot, uintptr_t value, Data *data);

/* Gives the slots from `to` on the links that those from `from` on have. */
void links_copy(Local *local, uintptr_t to, uintptr_t from, size_t bytes);

/* Takes the links out of these slots. They hold until the result, which may be NULL, goes to links_move. */
TreapNode *links_cut(uintptr_t first, size_t bytes);

/* Puts those that were cut from below `end` back, `distance` further on. Returns the others. */
TreapNode *links_shift(TreapNode *cut, uintptr_t end, uintptr_t distance);

/* Moves links that were cut to one slot, which holds any number. With a slot of 0 they end. */
void links_move(Local *local, TreapNode *cut, uintptr_t slot);

static inline void links_end(Local *local, const void *memory, size_t bytes) {
    if (UNLIKELY(links_exist())) links_move(local, links_cut((uintptr_t)memory, bytes), 0);
}

/* Whether its links have the only keep on it. */
bool links_alone_keep(const Data *data);

/* Ends the keep of a data gear's links, and returns whether it had one. The caller has another hold. */
bool links_forget(Local *local, Data *data);

#endif
