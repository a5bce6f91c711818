#include "scheduler/exec/loop_folds.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "scheduler/exec/fold_plan.h"

#include <stdlib.h>
#include <string.h>

/* Enough blocks to keep many workers busy, and short enough that a float does not stop counting. */
enum { FEWEST_BLOCKS = 256, LONGEST_BLOCK = 8192, BLOCK_ALIGNMENT = 16 };
enum { MOST_TREE_BYTES = 256, FIRST_SUBTREES = 10, SUBTREES_ON_STACK = 128 };

/* The results of `blocks` blocks, a power of two that divides `first`. */
typedef struct Subtree {
    size_t first, blocks;
    _Alignas(16) char results[];
} Subtree;

struct Subtrees {
    Subtrees *next;
    size_t count, capacity;
    _Alignas(16) char padding[CACHE_LINE]; /* keeps the results off another worker's cache line */
    char bytes[];
};

/* ---- The plan ---- */

static bool goes_in_tree(const Reducer *reducer, size_t bytes) {
    return reducer->depends_on_order && bytes <= MOST_TREE_BYTES &&
           (!reducer->reduction || reducer->reduction->alignment <= _Alignof(Subtree));
}

static size_t block_length(const Call *call) {
    const size_t *extent = call_known_extra(call)->extent,
                 least = call->gear->loop ? call->gear->loop->least_block : 1;
    const size_t length =
        smaller(larger(extent[0] * extent[1] * extent[2] / FEWEST_BLOCKS, least), LONGEST_BLOCK);
    return length < (size_t)4 * BLOCK_ALIGNMENT ? length : length / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
}

static void add_reducer(LoopFolds *folds, LoopReducer added) {
    if (!added.part.bytes) return;
    LoopReducer *last = &folds->reducers[folds->count++];
    *last = added;
    if (!goes_in_tree(added.reducer, added.part.bytes)) return;
    added.offset = folds->subtree_bytes - sizeof(Subtree);
    folds->subtree_bytes += round_up(added.part.bytes, _Alignof(Subtree));
    *last = folds->reducers[folds->tree_count];
    folds->reducers[folds->tree_count++] = added;
}

LoopFolds *loop_folds_new(const Call *call, const Profile *profile) {
    FoldPlan plan;
    fold_plan_make(&plan, call, REDUCE_LARGE_BYTES);
    if (!profile->reducer_count && !plan.copied && !plan.atomic) return NULL;
    const unsigned count = profile->reducer_count + profile->inferred_count;
    LoopFolds *folds = memory_resize(NULL, sizeof *folds + count * sizeof(LoopReducer));
    *folds = (LoopFolds){.copied = plan.copied,
                         .atomic = plan.atomic,
                         .is_serial = plan.is_serial,
                         .subtree_bytes = sizeof(Subtree)};
    for (unsigned at = 0; at < count; at++) {
        const Reducer *reducer = &profile->reducers[at];
        const unsigned view = reducer->index;
        if (at < profile->reducer_count && call->claims[view].data) {
            const Claim *claim = &call->claims[view];
            add_reducer(folds, (LoopReducer){.reducer = reducer,
                                             .whole = {claim->data->memory, claim->data->bytes},
                                             .part = {claim->address, claim->bytes}});
        } else if (plan.copied >> view & 1) {
            const gears_view whole = plan.wholes[view], part = plan.parts[view];
            add_reducer(folds, (LoopReducer){.reducer = reducer,
                                             .whole = whole,
                                             .part = part,
                                             .lead = (size_t)((char *)part.address - (char *)whole.address)});
        }
    }
    folds->block = folds->tree_count ? block_length(call) : 1;
    return folds;
}

bool loop_folds_depend_on_order(const Call *call) {
    const Profile *profile = profile_of(call->gear);
    FoldPlan plan;
    fold_plan_make(&plan, call, REDUCE_LARGE_BYTES);
    for (unsigned at = 0; at < profile->reducer_count + profile->inferred_count; at++) {
        const Reducer *reducer = &profile->reducers[at];
        if (reducer->depends_on_order && (at < profile->reducer_count || plan.copied >> reducer->index & 1))
            return true;
    }
    return false;
}

/* ---- The tree ---- */

static Subtree *subtree_at(const LoopFolds *folds, Subtrees *subtrees, size_t index) {
    return (Subtree *)(subtrees->bytes + index * folds->subtree_bytes);
}

static bool are_siblings(const Subtree *left, const Subtree *right) {
    return left->blocks == right->blocks && (left->first | left->blocks) == right->first &&
           !(left->first & left->blocks);
}

ALWAYS_INLINE void join(const LoopFolds *folds, Subtree *left, const Subtree *right) {
    for (const LoopReducer *each = folds->reducers; each < folds->reducers + folds->tree_count; each++)
        reducer_combine(each->reducer, left->results + each->offset, right->results + each->offset,
                        each->part.bytes);
    left->blocks += right->blocks;
}

static NEVER_INLINE Subtrees *grown(const LoopFolds *folds, Subtrees *subtrees) {
    const size_t count = subtrees ? subtrees->count : 0, capacity = count ? 2 * count : FIRST_SUBTREES;
    subtrees = memory_resize(subtrees, sizeof *subtrees + capacity * folds->subtree_bytes + CACHE_LINE);
    subtrees->count = count;
    subtrees->capacity = capacity;
    return subtrees;
}

/* The address is worked out as a number, since it may lie before the copy. */
static void show(const WorkerFolds *worker, const LoopReducer *each, char *copy) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    worker->views[each->reducer->index].address = (void *)((uintptr_t)copy - each->lead);
}

void worker_folds_begin_block(WorkerFolds *worker, size_t number) {
    const LoopFolds *folds = worker->loop;
    if (UNLIKELY(!worker->subtrees || worker->subtrees->count == worker->subtrees->capacity))
        worker->subtrees = grown(folds, worker->subtrees);
    Subtree *leaf = subtree_at(folds, worker->subtrees, worker->subtrees->count++);
    *leaf = (Subtree){number, 1};
    for (const LoopReducer *each = folds->reducers; each < folds->reducers + folds->tree_count; each++) {
        char *copy = leaf->results + each->offset;
        if (LIKELY(each->part.bytes <= smaller(each->reducer->most_small, _Alignof(Subtree))))
            memcpy(copy, each->reducer->identity, _Alignof(Subtree));
        else
            reducer_fill(each->reducer, copy, each->part.bytes);
        show(worker, each, copy);
    }
}

void worker_folds_end_block(WorkerFolds *worker) {
    const LoopFolds *folds = worker->loop;
    for (Subtrees *subtrees = worker->subtrees; subtrees->count > 1; subtrees->count--) {
        Subtree *left = subtree_at(folds, subtrees, subtrees->count - 2);
        const Subtree *right = subtree_at(folds, subtrees, subtrees->count - 1);
        if (!are_siblings(left, right)) break;
        join(folds, left, right);
    }
}

static int by_first_block(const void *a, const void *b) {
    const size_t one = (*(Subtree *const *)a)->first, other = (*(Subtree *const *)b)->first;
    return (one > other) - (one < other);
}

/* What no sibling takes, at the end of a loop that is no power of two, is joined from the right. */
static const Subtree *join_all(const LoopFolds *folds, Subtree **all, size_t count) {
    qsort((void *)all, count, sizeof(Subtree *), by_first_block);
    size_t depth = 0;
    for (size_t at = 0; at < count; at++)
        for (all[depth++] = all[at]; depth > 1 && are_siblings(all[depth - 2], all[depth - 1]); depth--)
            join(folds, all[depth - 2], all[depth - 1]);
    for (; depth > 1; depth--) join(folds, all[depth - 2], all[depth - 1]);
    return all[0];
}

static void fold_tree_in(const LoopFolds *folds, Subtrees *finished) {
    size_t count = 0;
    for (const Subtrees *each = finished; each; each = each->next) count += each->count;
    Subtree *few[SUBTREES_ON_STACK];
    Subtree **all = count > SUBTREES_ON_STACK ? (Subtree **)memory_new(count * sizeof(Subtree *)) : few,
            **next = all;
    for (Subtrees *each = finished; each; each = each->next)
        for (size_t at = 0; at < each->count; at++) *next++ = subtree_at(folds, each, at);
    const Subtree *root = join_all(folds, all, count);
    for (const LoopReducer *each = folds->reducers; each < folds->reducers + folds->tree_count; each++)
        reducer_fold_within(each->reducer, each->whole, each->part.address, root->results + each->offset,
                            each->part.bytes);
    if (all != few) memory_free((void *)all);
}

void loop_folds_finish(LoopFolds *folds, const Call *call) {
    Subtrees *finished = atomic_load_explicit(&folds->finished, memory_order_acquire);
    if (finished) {
        const FloatMode outer = float_mode_get();
        float_mode_ensure(call_float_mode(call));
        fold_tree_in(folds, finished);
        float_mode_ensure(outer);
    }
    for (Subtrees *next; finished; finished = next) {
        next = finished->next;
        memory_free(finished);
    }
    memory_free(folds);
}

/* ---- A worker's copies ---- */

void worker_folds_begin(WorkerFolds *worker, LoopFolds *folds, Frame *frame, gears_view *views) {
    worker->loop = folds;
    worker->views = views;
    worker->subtrees = NULL;
    for (unsigned at = folds ? folds->tree_count : 0; folds && at < folds->count; at++) {
        const LoopReducer *each = &folds->reducers[at];
        char *copy = each->part.bytes <= each->reducer->most_small
                         ? memcpy(worker->small[at], each->reducer->identity, REDUCE_SMALL_BYTES)
                         : reduce_copy_for(frame, each->reducer, each->part.bytes);
        worker->copies[at] = copy;
        if (copy) show(worker, each, copy);
    }
}

void worker_folds_end(WorkerFolds *worker) {
    LoopFolds *folds = worker->loop;
    if (!folds) return;
    for (unsigned at = folds->tree_count; at < folds->count; at++) {
        const LoopReducer *each = &folds->reducers[at];
        char *copy = worker->copies[at];
        if (copy) reducer_fold_within(each->reducer, each->whole, each->part.address, copy, each->part.bytes);
        if (copy != worker->small[at]) reducer_copy_free(copy);
    }
    Subtrees *own = worker->subtrees;
    if (!own) return;
    own->next = atomic_load_explicit(&folds->finished, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&folds->finished, &own->next, own)) continue;
}
