/* Threads that copy between ordinary and pinned memory. One alone reaches a fraction of the bus's speed.
 * Only the device thread may call. */
#ifndef GEARS_COPIERS_H
#define GEARS_COPIERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* All zeros is done. */
typedef struct Copy {
    char *to;
    const char *from;
    size_t bytes;
    bool bypasses_cache;
    struct Copy *next;
    size_t taken;
    atomic_size_t left;
} Copy;

/* The caller sets the first four members. A small copy is made here and now, which is soonest, unless the
 * caller `is_busy` with other work. */
void copiers_begin(Copy *copy, bool is_busy);

/* Acquire: pairs with the release in copy_piece. */
static inline bool copy_is_done(const Copy *copy) {
    return !atomic_load_explicit(&copy->left, memory_order_acquire);
}

/* Copies one piece, if any is waiting, and says whether it did. So copies end even with no thread. */
bool copiers_help(void);

/* No copy may be unfinished. */
void copiers_stop(void);

#endif
