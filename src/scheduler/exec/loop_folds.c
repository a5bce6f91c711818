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

/* The original is read now, before any worker folds into it. */
static void prepare_copies(LoopFolds *folds) {
    for (LoopReducer *each = folds->reducers; each < folds->reducers + folds->count; each++) {
        const bool is_in_tree = each < folds->reducers + folds->tree_count;
        if (!is_in_tree && reducer_is_seeded(each->reducer)) each->seed = memory_new(each->part.bytes);
        char *first = is_in_tree ? folds->first_results + each->offset : each->seed;
        if (reducer_is_seeded(each->reducer))
            reducer_seed(each->reducer, first, each->part);
        else if (is_in_tree)
            reducer_fill(each->reducer, first, each->part.bytes);
    }
    const LoopReducer *only = folds->reducers;
    folds->is_one_sum = folds->tree_count == 1 && only->reducer->mode == GEARS_REDUCE_ADD &&
                        only->part.bytes == only->reducer->element_size && only->part.bytes <= sizeof(double);
}

LoopFolds *loop_folds_new(const Call *call, const Profile *profile) {
    FoldPlan plan;
    fold_plan_make(&plan, call, REDUCE_LARGE_BYTES);
    if (!profile->reducer_count && !plan.copied && !plan.atomic) return NULL;
    const unsigned count = profile->reducer_count + profile->inferred_count;
    const size_t head_bytes = round_up(sizeof(LoopFolds) + count * sizeof(LoopReducer), _Alignof(Subtree));
    LoopFolds *folds = memory_resize(NULL, head_bytes + (size_t)count * MOST_TREE_BYTES);
    *folds = (LoopFolds){.first_results = (char *)folds + head_bytes,
                         .copied = plan.copied,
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
                                             .part = {claim->address, claim->bytes},
                                             .pitch = call_pitch(call, view)});
        } else if (plan.copied & mask_bit(view)) {
            const gears_view whole = plan.wholes[view], part = plan.parts[view];
            add_reducer(folds, (LoopReducer){.reducer = reducer,
                                             .whole = whole,
                                             .part = part,
                                             .lead = (size_t)((char *)part.address - (char *)whole.address)});
        }
    }
    folds->block = folds->tree_count ? block_length(call) : 1;
    prepare_copies(folds);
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
    left->blocks += right->blocks;
    if (folds->is_one_sum && folds->reducers->part.bytes == sizeof(float))
        *(float *)left->results += *(const float *)right->results;
    else if (folds->is_one_sum)
        *(double *)left->results += *(const double *)right->results;
    else
        for (const LoopReducer *each = folds->reducers; each < folds->reducers + folds->tree_count; each++)
            reducer_combine(each->reducer, left->results + each->offset, right->results + each->offset,
                            each->part.bytes);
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

ALWAYS_INLINE void start_leaf(const WorkerFolds *worker, Subtree *leaf, size_t number) {
    const LoopFolds *folds = worker->loop;
    *leaf = (Subtree){number, 1};
    if (folds->is_one_sum) {
        memcpy(leaf->results, folds->first_results, sizeof(double));
        show(worker, folds->reducers, leaf->results);
        return;
    }
    memcpy(leaf->results, folds->first_results, folds->subtree_bytes - sizeof *leaf);
    for (const LoopReducer *each = folds->reducers; each < folds->reducers + folds->tree_count; each++)
        show(worker, each, leaf->results + each->offset);
}

/* The count is current while `run` runs, since a failure may leave it by longjmp. */
void worker_folds_run_blocks(WorkerFolds *worker, Frame *frame,
                             void (*run)(Frame *frame, size_t first, size_t end), size_t first, size_t end) {
    const LoopFolds *folds = worker->loop;
    const size_t length = folds->block, bytes = folds->subtree_bytes;
    for (size_t number = first / length; first < end && !frame->failure; number++, first += length) {
        Subtrees *own = worker->subtrees;
        if (UNLIKELY(!own || own->count == own->capacity)) own = worker->subtrees = grown(folds, own);
        char *right = (char *)subtree_at(folds, own, own->count++);
        start_leaf(worker, (Subtree *)right, number);
        run(frame, first, smaller(first + length, end));
        for (size_t odd = number; odd & 1 && right != own->bytes; odd /= 2, right -= bytes, own->count--) {
            if (!are_siblings((Subtree *)(right - bytes), (Subtree *)right)) break;
            join(folds, (Subtree *)(right - bytes), (Subtree *)right);
        }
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

static void fold_in(const LoopReducer *each, const char *copy) {
    const Block part = {(uintptr_t)each->part.address, each->part.bytes, each->pitch};
    if (UNLIKELY(part.pitch.row))
        reducer_fold_block(each->reducer, each->whole, &part, copy);
    else
        reducer_fold_within(each->reducer, each->whole, each->part.address, copy, part.bytes);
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
        fold_in(each, root->results + each->offset);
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
    for (unsigned at = folds->tree_count; at < folds->count; at++) memory_free(folds->reducers[at].seed);
    memory_free(folds);
}

/* ---- A worker's copies ---- */

void worker_folds_begin(WorkerFolds *worker, LoopFolds *folds, Frame *frame, gears_view *views) {
    worker->loop = folds;
    worker->views = views;
    worker->subtrees = NULL;
    worker->copies = folds && folds->count > GEARS_MOST_DATA_PARAMETERS
                         ? memory_new(folds->count * sizeof(WorkerCopy))
                         : worker->few;
    for (unsigned at = folds ? folds->tree_count : 0; folds && at < folds->count; at++) {
        const LoopReducer *each = &folds->reducers[at];
        char *copy = each->part.bytes <= each->reducer->most_small
                         ? memcpy(worker->copies[at].small, each->reducer->identity, REDUCE_SMALL_BYTES)
                         : reduce_copy_for(frame, each->reducer, each->part.bytes);
        worker->copies[at].address = copy;
        if (copy && each->seed) memcpy(copy, each->seed, each->part.bytes);
        if (copy) show(worker, each, copy);
    }
}

void worker_folds_end(WorkerFolds *worker) {
    LoopFolds *folds = worker->loop;
    if (!folds) return;
    for (unsigned at = folds->tree_count; at < folds->count; at++) {
        const LoopReducer *each = &folds->reducers[at];
        char *copy = worker->copies[at].address;
        if (copy) fold_in(each, copy);
        if (copy != worker->copies[at].small) reducer_copy_free(copy);
    }
    if (worker->copies != worker->few) memory_free(worker->copies);
    Subtrees *own = worker->subtrees;
    if (!own) return;
    own->next = atomic_load_explicit(&folds->finished, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&folds->finished, &own->next, own)) continue;
}
