/* The reducers of one loop on the host, declared or inferred.
 *
 * Most have a private copy for each worker. A small one whose result depends on the order has a copy for each
 * *block* of indices instead. The blocks depend only on the gear and the number of indices, and are joined as
 * one fixed binary tree, so the result has the same bits however the workers divide them. A worker joins the
 * subtrees that it has whole, and the loop's end joins the rest. */
#ifndef GEARS_LOOP_FOLDS_H
#define GEARS_LOOP_FOLDS_H

#include "scheduler/state/profile.h"

typedef struct LoopReducer {
    const Reducer *reducer;
    gears_view whole, part; /* it folds into `part`, and other reducers may into the rest of `whole` */
    Pitch pitch;            /* of `part` */
    size_t lead;            /* the bytes of its view before `part` */
    size_t offset;          /* among a subtree's results */
    char *seed;             /* what each worker's copy starts as, if that is not the identity */
} LoopReducer;

typedef struct Subtrees Subtrees;

typedef struct LoopFolds {
    uint64_t copied, atomic; /* as in a gears_row */
    bool is_serial;          /* as in a FoldPlan */
    size_t block;            /* indices; 1 if there is no tree */
    size_t subtree_bytes;
    char *first_results;          /* what those of each block start as */
    bool is_one_sum;              /* they are a single float or double that is added to */
    _Atomic(Subtrees *) finished; /* a list, of what each worker could not join */
    unsigned count, tree_count;   /* those in the tree come first */
    LoopReducer reducers[];
} LoopFolds;

typedef struct WorkerCopy {
    _Alignas(16) char small[REDUCE_SMALL_BYTES];
    char *address;
} WorkerCopy;

/* One worker's copies. */
typedef struct WorkerFolds {
    LoopFolds *loop;
    gears_view *views;
    Subtrees *subtrees;
    WorkerCopy *copies, few[GEARS_MOST_DATA_PARAMETERS]; /* only a plan has more */
} WorkerFolds;

/* NULL if the loop has no reducer. */
LoopFolds *loop_folds_new(const Call *call, const Profile *profile);

/* Once every worker has ended: folds the tree's result in, and frees `folds`. */
void loop_folds_finish(LoopFolds *folds, const Call *call);

/* Whether the bits of the loop's result depend on how it is divided between places. */
bool loop_folds_depend_on_order(const Call *call);

/* Points the frame's views at private copies. It fails the frame if memory runs out. */
void worker_folds_begin(WorkerFolds *worker, LoopFolds *folds, Frame *frame, gears_view *views);
void worker_folds_end(WorkerFolds *worker);

/* If there is a tree: has `run` run each block from `first`, which starts one, until the frame fails. */
void worker_folds_run_blocks(WorkerFolds *worker, Frame *frame,
                             void (*run)(Frame *frame, size_t first, size_t end), size_t first, size_t end);

#endif
