/* A `reduce` parameter's private copy, and folding it into the data gear. */
#ifndef GEARS_REDUCE_H
#define GEARS_REDUCE_H

#include "context/frame/frame.h"

/* A task with a large copy never runs nested in its starter, so each worker has about one such copy. */
enum { REDUCE_SMALL_BYTES = 32, REDUCE_LARGE_BYTES = 1 << 18 };

ALWAYS_INLINE bool reducer_is_large(gears_mode mode, size_t bytes) {
    return UNLIKELY(bytes > REDUCE_LARGE_BYTES) && mode_reduces(mode);
}

/* How one parameter of a gear reduces. */
typedef struct Reducer {
    _Alignas(16) char identity[REDUCE_SMALL_BYTES];
    void (*fold)(gears_mode mode, void *into, const void *copy, size_t bytes);
    size_t element_size;
    bool is_integer_sum;
    gears_mode mode;
    unsigned index; /* among the data parameters */
} Reducer;

Reducer reducer_of(const gears_gear *gear, unsigned index);

/* Returns `bytes` filled with the identity, or NULL if memory runs out. The second accepts NULL. */
void *reducer_copy_new(const Reducer *reducer, size_t bytes);
void reducer_copy_free(void *copy);

/* Several threads may fold into one data gear at once. */
void reducer_fold(const Reducer *reducer, const Data *data, void *address, const void *copy, size_t bytes);

typedef struct PrivateCopy {
    _Alignas(16) char small[REDUCE_SMALL_BYTES];
    void *lenders_copy; /* if the starter is a reducer too, this folds into its copy, with no lock */
} PrivateCopy;

void reduce_begin_large(Frame *frame, const Reducer *reducer, gears_view *view);
void reduce_end_in_general(const Frame *frame, const Reducer *reducer, const PrivateCopy *copy);

/* Points the reducer's view at a private copy, before the body runs. Fails the frame if memory runs out. */
ALWAYS_INLINE void reduce_begin(Frame *frame, const Reducer *reducer, PrivateCopy *copy) {
    gears_view *view = (gears_view *)&frame->context.data[reducer->index];
    const Hold *hold = &frame->holds[reducer->index], *lender = hold->is_borrowed ? hold->lender : NULL;
    char *lenders_view = lender ? frame->outer->context.data[lender - frame->outer->holds].address : NULL;
    copy->lenders_copy =
        lender && lenders_view != lender->address ? lenders_view + (hold->address - lender->address) : NULL;
    if (LIKELY(view->bytes <= REDUCE_SMALL_BYTES))
        view->address = __builtin_memcpy(copy->small, reducer->identity, REDUCE_SMALL_BYTES);
    else
        reduce_begin_large(frame, reducer, view);
}

ALWAYS_INLINE void reduce_end(const Frame *frame, const Reducer *reducer, const PrivateCopy *copy) {
    const size_t bytes = frame->context.data[reducer->index].bytes;
    if (LIKELY(copy->lenders_copy && bytes <= REDUCE_SMALL_BYTES))
        reducer->fold(reducer->mode, copy->lenders_copy, copy->small, bytes);
    else
        reduce_end_in_general(frame, reducer, copy);
}

#endif
