/* A `reduce` parameter's private copy, and folding it into the data gear. */
#ifndef GEARS_REDUCE_H
#define GEARS_REDUCE_H

#include "context/frame/frame.h"

/* A task with a large copy never runs nested in its starter, so each worker has about one such copy. */
enum { REDUCE_SMALL_BYTES = 32, REDUCE_LARGE_BYTES = 1 << 18 };

ALWAYS_INLINE bool reducer_is_large(gears_mode mode, size_t bytes) {
    return UNLIKELY(bytes > REDUCE_LARGE_BYTES) && mode_reduces(mode);
}

/* How one parameter of a gear, or one variable of its file, reduces. */
typedef struct Reducer {
    _Alignas(16) char identity[REDUCE_SMALL_BYTES]; /* as many elements as fit */
    size_t most_small;                              /* the bytes that a copy of `identity` serves for */
    /* For numbers with one operation. Any other elements have a `reduction` instead. */
    void (*fold)(gears_mode mode, void *into, const void *copy, size_t bytes);
    const gears_reduction *reduction;
    size_t element_size;
    bool is_integer_sum;
    bool depends_on_order; /* it is floating, or the program's own */
    gears_mode mode;
    unsigned index; /* among the views of a context */
} Reducer;

Reducer reducer_of(const gears_gear *gear, unsigned index);
Reducer reducer_of_reduction(const gears_reduction *reduction, unsigned index);

void reducer_fill(const Reducer *reducer, void *copy, size_t bytes);

/* The copies of a struct that is folded member by member start with its other members, which may be read. */
static inline bool reducer_is_seeded(const Reducer *reducer) {
    return reducer->reduction && reducer->reduction->members;
}
void reducer_seed(const Reducer *reducer, void *copy, gears_view original);

void reducer_combine_in_general(const gears_reduction *reduction, void *into, const void *from, size_t bytes);

/* Nothing else may be using `into`. */
ALWAYS_INLINE void reducer_combine(const Reducer *reducer, void *into, const void *from, size_t bytes) {
    if (LIKELY(reducer->fold))
        reducer->fold(reducer->mode, into, from, bytes);
    else
        reducer_combine_in_general(reducer->reduction, into, from, bytes);
}

/* Returns `bytes` filled with the identity, or NULL if memory runs out. The second accepts NULL. */
void *reducer_copy_new(const Reducer *reducer, size_t bytes);
void reducer_copy_free(void *copy);

/* Several threads may fold into parts of one `whole` at once. */
void reducer_fold_within(const Reducer *reducer, gears_view whole, void *address, const void *copy,
                         size_t bytes);

/* The copy is as long as the block's span, and only its runs are folded. */
void reducer_fold_block(const Reducer *reducer, gears_view whole, const Block *block, const void *copy);

static inline void reducer_fold(const Reducer *reducer, const Data *data, void *address, const void *copy,
                                size_t bytes) {
    if (bytes) reducer_fold_within(reducer, (gears_view){data->memory, data->bytes}, address, copy, bytes);
}

typedef struct PrivateCopy {
    _Alignas(16) char small[REDUCE_SMALL_BYTES];
    void *lenders_copy; /* if the starter is a reducer too, this folds into its copy, with no lock */
} PrivateCopy;

/* As reducer_copy_new, but it fails the frame if memory runs out. */
void *reduce_copy_for(Frame *frame, const Reducer *reducer, size_t bytes);

void reduce_begin_large(Frame *frame, const Reducer *reducer, gears_view *view);
void reduce_end_in_general(const Frame *frame, const Reducer *reducer, const PrivateCopy *copy);

/* Points the reducer's view at a private copy, before the body runs. Fails the frame if memory runs out. */
ALWAYS_INLINE void reduce_begin(Frame *frame, const Reducer *reducer, PrivateCopy *copy) {
    gears_view *view = (gears_view *)&frame->context.data[reducer->index];
    const Hold *hold = &frame->holds[reducer->index], *lender = hold->is_borrowed ? hold->lender : NULL;
    char *lenders_view = lender ? frame->outer->context.data[lender - frame->outer->holds].address : NULL;
    copy->lenders_copy =
        lender && lenders_view != lender->address ? lenders_view + (hold->address - lender->address) : NULL;
    if (LIKELY(view->bytes <= reducer->most_small))
        view->address = __builtin_memcpy(copy->small, reducer->identity, REDUCE_SMALL_BYTES);
    else
        reduce_begin_large(frame, reducer, view);
}

ALWAYS_INLINE void reduce_end(const Frame *frame, const Reducer *reducer, const PrivateCopy *copy) {
    const size_t bytes = frame->context.data[reducer->index].bytes;
    if (LIKELY(copy->lenders_copy && bytes <= reducer->most_small))
        reducer_combine(reducer, copy->lenders_copy, copy->small, bytes);
    else
        reduce_end_in_general(frame, reducer, copy);
}

#endif
