#include "context/reduce.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Arithmetic {
    void (*fill)(gears_mode mode, void *copy, size_t bytes);
    void (*fold)(gears_mode mode, void *into, const void *copy, size_t bytes);
} Arithmetic;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define FOLD_CASE(mode, T, expression)                                                                       \
    case mode:                                                                                               \
        for (size_t index = 0; index < bytes / sizeof(T); index++) {                                         \
            const T a = ((const T *)into)[index], b = ((const T *)copy)[index];                              \
            ((T *)into)[index] = (T)(expression);                                                            \
        }                                                                                                    \
        break;

#define DEFINE_ARITHMETIC(name, T, IDENTITY, CASES)                                                          \
    static void fill_##name(gears_mode mode, void *copy, size_t bytes) {                                     \
        const T identity = (T)(IDENTITY);                                                                    \
        for (size_t index = 0; index < bytes / sizeof(T); index++) ((T *)copy)[index] = identity;            \
    }                                                                                                        \
    static void fold_##name(gears_mode mode, void *into, const void *copy, size_t bytes) {                   \
        switch (mode) {                                                                                      \
            CASES                                                                                            \
        default: break;                                                                                      \
        }                                                                                                    \
    }                                                                                                        \
    static const Arithmetic name = {fill_##name, fold_##name};

/* Sums and products wrap, so they are taken unsigned. */
#define DEFINE_INTEGER(name, T, lowest, highest)                                                             \
    DEFINE_ARITHMETIC(name, T,                                                                               \
                      mode == GEARS_REDUCE_MIN   ? (T)(highest)                                              \
                      : mode == GEARS_REDUCE_MAX ? (T)(lowest)                                               \
                      : mode == GEARS_REDUCE_AND ? (T)-1                                                     \
                                                 : (T)(mode == GEARS_REDUCE_MULTIPLY),                       \
                      FOLD_CASE(GEARS_REDUCE_ADD, T, (uint64_t)a + (uint64_t)b)                              \
                          FOLD_CASE(GEARS_REDUCE_MULTIPLY, T, 0 + (uint64_t)a * (uint64_t)b)                 \
                              FOLD_CASE(GEARS_REDUCE_AND, T, (a & b)) FOLD_CASE(GEARS_REDUCE_OR, T, a | b)   \
                                  FOLD_CASE(GEARS_REDUCE_XOR, T, a ^ b)                                      \
                                      FOLD_CASE(GEARS_REDUCE_MIN, T, b < a ? b : a)                          \
                                          FOLD_CASE(GEARS_REDUCE_MAX, T, b > a ? b : a))

#define DEFINE_FLOATING(name, T, minimum, maximum)                                                           \
    DEFINE_ARITHMETIC(name, T,                                                                               \
                      mode == GEARS_REDUCE_MIN   ? INFINITY                                                  \
                      : mode == GEARS_REDUCE_MAX ? -INFINITY                                                 \
                      : mode == GEARS_REDUCE_ADD ? -0.0F                                                     \
                                                 : 1.0F,                                                     \
                      FOLD_CASE(GEARS_REDUCE_ADD, T, a + b) FOLD_CASE(GEARS_REDUCE_MULTIPLY, T, (a * b))     \
                          FOLD_CASE(GEARS_REDUCE_MIN, T, minimum(a, b))                                      \
                              FOLD_CASE(GEARS_REDUCE_MAX, T, maximum(a, b)))
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_INTEGER(of_int8, int8_t, INT8_MIN, INT8_MAX)
DEFINE_INTEGER(of_int16, int16_t, INT16_MIN, INT16_MAX)
DEFINE_INTEGER(of_int32, int32_t, INT32_MIN, INT32_MAX)
DEFINE_INTEGER(of_int64, int64_t, INT64_MIN, INT64_MAX)
DEFINE_INTEGER(of_uint8, uint8_t, 0, UINT8_MAX)
DEFINE_INTEGER(of_uint16, uint16_t, 0, UINT16_MAX)
DEFINE_INTEGER(of_uint32, uint32_t, 0, UINT32_MAX)
DEFINE_INTEGER(of_uint64, uint64_t, 0, UINT64_MAX)
DEFINE_INTEGER(of_bool, bool, false, true)
DEFINE_FLOATING(of_float, float, fminf, fmaxf)
DEFINE_FLOATING(of_double, double, fmin, fmax)
DEFINE_FLOATING(of_long_double, long double, fminl, fmaxl)

static const Arithmetic *arithmetic_of(const gears_type *type) {
    static const Arithmetic *const integers[2][4] = {{&of_uint8, &of_uint16, &of_uint32, &of_uint64},
                                                     {&of_int8, &of_int16, &of_int32, &of_int64}};
    if (type->kind == GEARS_KIND_BOOL) return &of_bool;
    if (type->kind != GEARS_KIND_FLOATING)
        return integers[type->kind == GEARS_KIND_SIGNED][__builtin_ctzl(type->size)];
    return type->size == sizeof(float)    ? &of_float
           : type->size == sizeof(double) ? &of_double
                                          : &of_long_double;
}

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
