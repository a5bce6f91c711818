#include "context/frame/reduce.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "context/data/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_PER_LOCK = 2048, STRIPE_BITS = 6 };

Reducer reducer_of(const gears_gear *gear, unsigned index) {
    const gears_parameter *parameter = gear->data_parameters[index];
    const Arithmetic *arithmetic = arithmetic_of(&parameter->type);
    Reducer reducer = {.fold = arithmetic->fold,
                       .mode = parameter->mode,
                       .index = index,
                       .element_size = parameter->type.size,
                       .is_integer_sum = parameter->mode == GEARS_REDUCE_ADD &&
                                         parameter->type.kind != GEARS_KIND_FLOATING};
    void *identity = memory_new(sizeof reducer.identity);
    arithmetic->fill(parameter->mode, identity, sizeof reducer.identity);
    memcpy(reducer.identity, identity, sizeof reducer.identity);
    memory_free(identity);
    return reducer;
}

/* Whole cache lines, so that two workers' copies never share one. They are aligned here, since aligned_alloc
 * cannot reuse the block that it last freed, and large copies would pile up in the heap. */
void *reducer_copy_new(const Reducer *reducer, size_t bytes) {
    const size_t rounded = (bytes / CACHE_LINE + 1) * CACHE_LINE;
    char *block = malloc(rounded + CACHE_LINE);
    if (!block) return NULL;
    char *copy = block + CACHE_LINE - (uintptr_t)block % CACHE_LINE;
    memcpy(copy - sizeof block, &block, sizeof block);
    char identity[REDUCE_SMALL_BYTES];
    memcpy(identity, reducer->identity, sizeof identity);
    for (size_t at = 0; at < rounded; at += sizeof identity) memcpy(copy + at, identity, sizeof identity);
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
    const size_t head = smaller(bytes, REDUCE_SMALL_BYTES);
    return !memcmp(copy, reducer->identity, head) && !memcmp(copy, copy + head, bytes - head);
}

/* A large copy is folded by blocks, so that several workers fold at once and untouched blocks are skipped. */
void reducer_fold(const Reducer *reducer, const Data *data, void *address, const void *copy, size_t bytes) {
    if (!bytes) return;
    /* A lock on one number that many tasks reduce into would be heavily contended. */
    if (data->bytes == reducer->element_size && (bytes == 4 || bytes == 8)) {
        if (is_identity(reducer, copy, bytes)) return;
        if (bytes == 4)
            fold_4_atomically(reducer, address, copy);
        else
            fold_8_atomically(reducer, address, copy);
        return;
    }
    const size_t block_bytes = reducer->element_size * ELEMENTS_PER_LOCK;
    const size_t first = (size_t)((char *)address - data->memory), end = first + bytes;
    for (size_t at = first, count; at < end; at += count) {
        count = smaller(end - at, block_bytes - at % block_bytes);
        const char *part = (const char *)copy + (at - first);
        if (is_identity(reducer, part, count)) continue;
        static struct { APART SpinLock lock; } stripes[1 << STRIPE_BITS];
        SpinLock *lock = &stripes[scatter((uintptr_t)data + at / block_bytes) >> (64 - STRIPE_BITS)].lock;
        spin_lock(lock);
        reducer->fold(reducer->mode, data->memory + at, part, count);
        spin_unlock(lock);
    }
}

void reduce_begin_large(Frame *frame, const Reducer *reducer, gears_view *view) {
    void *copy = reducer_copy_new(reducer, view->bytes);
    const gears_gear *gear = frame->context.gear;
    if (copy)
        view->address = copy;
    else if (!frame->failure)
        frame->failure = failure_in_gear(GEARS_NO_MEMORY, frame->site, gear->name,
                                         "cannot allocate %zu bytes for a private copy of '%s'", view->bytes,
                                         gear->data_parameters[reducer->index]->name);
}

void reduce_end_in_general(const Frame *frame, const Reducer *reducer, const PrivateCopy *copy) {
    const gears_view view = frame->context.data[reducer->index];
    const Hold *hold = &frame->holds[reducer->index];
    if (view.address == hold->address) return;
    if (copy->lenders_copy)
        reducer->fold(reducer->mode, copy->lenders_copy, view.address, view.bytes);
    else
        reducer_fold(reducer, hold->data, hold->address, view.address, view.bytes);
    if (view.bytes > REDUCE_SMALL_BYTES) reducer_copy_free(view.address);
}
