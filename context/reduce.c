#include "context/reduce.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "context/arithmetic.h"

#include <stdlib.h>
#include <string.h>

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

void *reducer_copy_new(const Reducer *reducer, size_t bytes) {
    /* Whole lines, so that two workers' copies never share one. */
    const size_t rounded = (bytes / CACHE_LINE + 1) * CACHE_LINE;
    char *copy = aligned_alloc(CACHE_LINE, rounded);
    for (size_t at = 0; copy && at < rounded; at += REDUCE_SMALL_BYTES)
        memcpy(copy + at, reducer->identity, REDUCE_SMALL_BYTES);
    return copy;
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

void reducer_fold(const Reducer *reducer, const Data *data, void *address, const void *copy, size_t bytes) {
    if (bytes <= REDUCE_SMALL_BYTES && !memcmp(copy, reducer->identity, bytes)) return;
    /* One number that many tasks reduce into would make a queue of any lock. */
    if (data->bytes == reducer->element_size && (bytes == 4 || bytes == 8)) {
        if (bytes == 4)
            fold_4_atomically(reducer, address, copy);
        else
            fold_8_atomically(reducer, address, copy);
        return;
    }
    static struct { APART SpinLock lock; } stripes[16];
    SpinLock *lock = &stripes[scatter((uintptr_t)data) >> 60].lock;
    spin_lock(lock);
    reducer->fold(reducer->mode, address, copy, bytes);
    spin_unlock(lock);
}

void reduce_begin_large(Frame *frame, const Reducer *reducer, gears_view *view) {
    void *copy = reducer_copy_new(reducer, view->bytes);
    const gears_gear *gear = frame->context.gear;
    if (copy)
        view->address = copy;
    else if (!frame->outcome.failure)
        frame->outcome.failure = failure_in_gear(GEARS_NO_MEMORY, frame->site, gear->name,
                                                 "cannot allocate %zu bytes for a private copy of '%s'",
                                                 view->bytes, gear->data_parameters[reducer->index]->name);
}

void reduce_end_in_general(const Frame *frame, const Reducer *reducer, const PrivateCopy *copy) {
    const gears_view view = frame->context.data[reducer->index];
    const Hold *hold = &frame->holds[reducer->index];
    if (view.address == hold->address) return;
    if (copy->lenders_copy)
        reducer->fold(reducer->mode, copy->lenders_copy, view.address, view.bytes);
    else
        reducer_fold(reducer, hold->data, hold->address, view.address, view.bytes);
    if (view.bytes > REDUCE_SMALL_BYTES) free(view.address);
}
