#include "context/frame/reduce.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "context/data/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_PER_LOCK = 2048, STRIPE_BITS = 6 };

static SpinLock *lock_for(uintptr_t key) {
    static struct { APART SpinLock lock; } stripes[1 << STRIPE_BITS];
    return &stripes[scatter(key) >> (64 - STRIPE_BITS)].lock;
}

static const Arithmetic *arithmetic_of_member(const gears_fold_member *member) {
    return arithmetic_of(&(gears_type){.size = member->size, .kind = member->kind});
}

static void fill_members(const gears_reduction *reduction, char *element) {
    for (unsigned at = 0; reduction->members && at < reduction->member_count; at++) {
        const gears_fold_member *member = &reduction->members[at];
        arithmetic_of_member(member)->fill(member->operation, element + member->offset,
                                           member->count * member->size);
    }
}

static void fill_element(const gears_reduction *reduction, char *element) {
    memset(element, 0, reduction->element_size);
    if (reduction->identity) reduction->identity(element);
    fill_members(reduction, element);
}

void reducer_seed(const Reducer *reducer, void *copy, gears_view original) {
    memcpy(copy, original.address, original.bytes);
    for (size_t at = 0; at < original.bytes; at += reducer->element_size)
        fill_members(reducer->reduction, (char *)copy + at);
}

void reducer_fill(const Reducer *reducer, void *copy, size_t bytes) {
    size_t filled = smaller(bytes, reducer->most_small);
    memcpy(copy, reducer->identity, filled);
    if (bytes && !filled) fill_element(reducer->reduction, copy), filled = reducer->element_size;
    for (; filled < bytes; filled *= 2) memcpy((char *)copy + filled, copy, smaller(filled, bytes - filled));
}

void reducer_combine_in_general(const gears_reduction *reduction, void *into, const void *from,
                                size_t bytes) {
    if (reduction->combine) reduction->combine(into, from, bytes / reduction->element_size);
    for (unsigned at = 0; at < reduction->member_count; at++) {
        const gears_fold_member *member = &reduction->members[at];
        const Arithmetic *arithmetic = arithmetic_of_member(member);
        for (size_t offset = member->offset; offset < bytes; offset += reduction->element_size)
            arithmetic->fold(member->operation, (char *)into + offset, (const char *)from + offset,
                             member->count * member->size);
    }
}

Reducer reducer_of_reduction(const gears_reduction *reduction, unsigned index) {
    const gears_fold_member *first = reduction->members;
    const size_t size = reduction->element_size;
    Reducer reducer = {.element_size = size, .index = index, .depends_on_order = !first};
    for (unsigned at = 0; first && at < reduction->member_count; at++)
        reducer.depends_on_order |= first[at].kind == GEARS_KIND_FLOATING;
    if (first && first->size == size) {
        reducer.fold = arithmetic_of_member(first)->fold;
        reducer.mode = first->operation;
        reducer.is_integer_sum = first->operation == GEARS_REDUCE_ADD && first->kind != GEARS_KIND_FLOATING;
    } else {
        reducer.reduction = reduction;
    }
    if (size > REDUCE_SMALL_BYTES || reduction->alignment > _Alignof(Reducer)) return reducer;
    void *identity = memory_new(size);
    fill_element(reduction, identity);
    for (; reducer.most_small + size <= REDUCE_SMALL_BYTES; reducer.most_small += size)
        memcpy(reducer.identity + reducer.most_small, identity, size);
    memory_free(identity);
    return reducer;
}

Reducer reducer_of(const gears_gear *gear, unsigned index) {
    const gears_parameter *parameter = gear->data_parameters[index];
    if (parameter->reduction) return reducer_of_reduction(parameter->reduction, index);
    const gears_fold_member number = {0, 1, parameter->type.size, parameter->type.kind, parameter->mode};
    return reducer_of_reduction(
        &(gears_reduction){.element_size = number.size, .members = &number, .member_count = 1}, index);
}

/* Whole cache lines, so that two workers' copies never share one. They are aligned here, since aligned_alloc
 * cannot reuse the block that it last freed, and large copies would pile up in the heap. */
void *reducer_copy_new(const Reducer *reducer, size_t bytes) {
    const size_t alignment = larger(CACHE_LINE, reducer->reduction ? reducer->reduction->alignment : 0);
    char *block = malloc((bytes / CACHE_LINE + 1) * CACHE_LINE + alignment);
    if (!block) return NULL;
    char *copy = block + alignment - (uintptr_t)block % alignment;
    memcpy(copy - sizeof block, &block, sizeof block);
    reducer_fill(reducer, copy, bytes);
    return copy;
}

void reducer_copy_free(void *copy) {
    if (copy) free(((void **)copy)[-1]);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_ATOMIC_FOLD(name, T)                                                                          \
    static void name(const Reducer *reducer, T *into, const void *copy) {                                    \
        T value, before = __atomic_load_n(into, __ATOMIC_RELAXED);                                           \
        if (reducer->is_integer_sum) {                                                                       \
            memcpy(&value, copy, sizeof value);                                                              \
            __atomic_fetch_add(into, value, __ATOMIC_RELAXED);                                               \
            return;                                                                                          \
        }                                                                                                    \
        do {                                                                                                 \
            _Alignas(T) char folded[sizeof(T)];                                                              \
            memcpy(folded, &before, sizeof before);                                                          \
            reducer->fold(reducer->mode, folded, copy, sizeof(T));                                           \
            memcpy(&value, folded, sizeof value);                                                            \
        } while (value != before && !__atomic_compare_exchange_n(into, &before, value, true,                 \
                                                                 __ATOMIC_RELAXED, __ATOMIC_RELAXED));       \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_ATOMIC_FOLD(fold_4_atomically, uint32_t)
DEFINE_ATOMIC_FOLD(fold_8_atomically, uint64_t)

static bool is_identity(const Reducer *reducer, const char *copy, size_t bytes) {
    const size_t head = smaller(bytes, reducer->most_small);
    return head && !memcmp(copy, reducer->identity, head) && !memcmp(copy, copy + head, bytes - head);
}

/* A large copy is folded by blocks, so that several workers fold at once and untouched blocks are skipped. */
void reducer_fold_within(const Reducer *reducer, gears_view whole, void *address, const void *copy,
                         size_t bytes) {
    /* A lock on one number that many tasks reduce into would be heavily contended. */
    if (reducer->fold && whole.bytes == reducer->element_size && (bytes == 4 || bytes == 8)) {
        if (is_identity(reducer, copy, bytes)) return;
        if (bytes == 4)
            fold_4_atomically(reducer, address, copy);
        else
            fold_8_atomically(reducer, address, copy);
        return;
    }
    const size_t block_bytes = reducer->element_size * ELEMENTS_PER_LOCK;
    /* A member, or plain memory, may start between the whole's elements. */
    whole.address =
        (char *)whole.address + (size_t)((char *)address - (char *)whole.address) % reducer->element_size;
    const size_t first = (size_t)((char *)address - (char *)whole.address), end = first + bytes;
    for (size_t at = first, count; at < end; at += count) {
        count = smaller(end - at, block_bytes - at % block_bytes);
        const char *part = (const char *)copy + (at - first);
        if (is_identity(reducer, part, count)) continue;
        SpinLock *lock = lock_for((uintptr_t)whole.address + at / block_bytes);
        spin_lock(lock);
        reducer_combine(reducer, (char *)whole.address + at, part, count);
        spin_unlock(lock);
    }
}

void reducer_fold_block(const Reducer *reducer, gears_view whole, const Block *block, const void *copy) {
    BLOCK_EACH_RUN(run, block)
    reducer_fold_within(reducer, whole, (void *)run.first, (const char *)copy + (run.first - block->first),
                        run.end - run.first);
}

void *reduce_copy_for(Frame *frame, const Reducer *reducer, size_t bytes) {
    void *copy = reducer_copy_new(reducer, bytes);
    const gears_gear *gear = frame->context.gear;
    if (copy || frame->failure) return copy;
    frame->failure = failure_in_gear(
        GEARS_NO_MEMORY, frame->site, gear->name, "cannot allocate %zu bytes for a private copy of '%s'",
        bytes, reducer->index < gear->data_count ? gear->data_parameters[reducer->index]->name : "a global");
    return NULL;
}

void reduce_begin_large(Frame *frame, const Reducer *reducer, gears_view *view) {
    void *copy = reduce_copy_for(frame, reducer, view->bytes);
    if (copy) view->address = copy;
}

void reduce_end_in_general(const Frame *frame, const Reducer *reducer, const PrivateCopy *copy) {
    const gears_view view = frame->context.data[reducer->index];
    const Hold *hold = &frame->holds[reducer->index];
    if (view.address == hold->address) return;
    if (copy->lenders_copy)
        reducer_combine(reducer, copy->lenders_copy, view.address, view.bytes);
    else if (UNLIKELY(hold->pitch.row))
        reducer_fold_block(reducer, (gears_view){hold->data->memory, hold->data->bytes},
                           &(Block){(uintptr_t)hold->address, hold->bytes, hold->pitch}, view.address);
    else
        reducer_fold(reducer, hold->data, hold->address, view.address, view.bytes);
    if (view.bytes > reducer->most_small) reducer_copy_free(view.address);
}
