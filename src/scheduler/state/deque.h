/* A worker's part of the active list: a Chase-Lev deque of fixed size. Its owner pushes and pops at the
 * bottom; anyone steals from the top, by CAS.
 *
 * Why each call is taken exactly once. `top` only grows, and a thief takes index t only by moving `top`
 * from t, so two thieves never share one. The owner takes index b without a CAS only if it has lowered
 * `bottom` to b and then seen top < b. Those two steps, and a thief's read of `top` and then of `bottom`,
 * are sequentially consistent; so a thief that later finds top == b also finds bottom <= b, and gives up.
 * When top == b the owner joins the thieves' CAS. A slot is reused only after `top` has passed it, so a
 * thief that read a stale slot loses its CAS. The store of `bottom` in a push publishes the call. */
#ifndef GEARS_DEQUE_H
#define GEARS_DEQUE_H

#include "context/task/task.h"

enum { DEQUE_SLOTS = 4096 };

/* A thief may look at the call's Task before it decides to steal; the call itself may be gone by then. */
typedef struct DequeSlot {
    _Atomic(Call *) call;
    _Atomic(const Task *) task;
} DequeSlot;

typedef struct Deque {
    APART _Atomic(int64_t) top;
    APART _Atomic(int64_t) bottom;
    DequeSlot *slots;
    APART int64_t own_bottom, top_seen; /* the owner's copies, away from the line that thieves poll */
} Deque;

ALWAYS_INLINE DequeSlot *deque_slot(const Deque *deque, int64_t index) {
    return &deque->slots[index & (DEQUE_SLOTS - 1)];
}

ALWAYS_INLINE Call *deque_call_at(const Deque *deque, int64_t index) {
    return atomic_load_explicit(&deque_slot(deque, index)->call, memory_order_relaxed);
}

ALWAYS_INLINE const Task *deque_task_at(const Deque *deque, int64_t index) {
    return atomic_load_explicit(&deque_slot(deque, index)->task, memory_order_relaxed);
}

ALWAYS_INLINE void deque_owner_write(const Deque *deque, int64_t index, Call *call, const Task *task) {
    atomic_store_explicit(&deque_slot(deque, index)->call, call, memory_order_relaxed);
    atomic_store_explicit(&deque_slot(deque, index)->task, task, memory_order_relaxed);
}

ALWAYS_INLINE int64_t deque_owner_size(const Deque *deque) {
    return deque->own_bottom - atomic_load_explicit(&deque->top, memory_order_relaxed);
}

ALWAYS_INLINE bool deque_is_empty(const Deque *deque) { return deque->top >= deque->bottom; }

/* Puts a call in place, unseen until deque_owner_publish. Returns false if the deque is full. */
ALWAYS_INLINE bool deque_owner_stage(Deque *deque, Call *call, const Task *task) {
    if (UNLIKELY(deque->own_bottom - deque->top_seen >= DEQUE_SLOTS)) {
        deque->top_seen = deque->top;
        if (deque->own_bottom - deque->top_seen >= DEQUE_SLOTS) return false;
    }
    deque_owner_write(deque, deque->own_bottom++, call, task);
    return true;
}

/* Sequentially consistent, as the sleep protocol also needs. */
ALWAYS_INLINE void deque_owner_publish(Deque *deque) { deque->bottom = deque->own_bottom; }

ALWAYS_INLINE Call *deque_owner_pop(Deque *deque) {
    if (deque_owner_size(deque) <= 0) return NULL;
    const int64_t last = deque->own_bottom - 1;
    deque->bottom = last;
    int64_t top = deque->top;
    Call *call = deque_call_at(deque, last);
    if (top < last) {
        deque->own_bottom = last;
        return call;
    }
    if (top > last || !atomic_compare_exchange_strong(&deque->top, &top, last + 1)) call = NULL;
    atomic_store_explicit(&deque->bottom, last + 1, memory_order_release);
    return call;
}

/* Reverses the calls from index `first` on. As in a pop, once `bottom` is lowered only the call at `top` can
 * still be stolen, so that one stays. The deque looks emptier meanwhile, so the caller notifies after. */
static inline void deque_owner_reverse(Deque *deque, int64_t first) {
    deque->bottom = first;
    const int64_t top = deque->top;
    for (int64_t low = top < first ? first : top + 1, high = deque->own_bottom - 1; low < high;
         low++, high--) {
        Call *call = deque_call_at(deque, low);
        const Task *task = deque_task_at(deque, low);
        deque_owner_write(deque, low, deque_call_at(deque, high), deque_task_at(deque, high));
        deque_owner_write(deque, high, call, task);
    }
    deque_owner_publish(deque);
}

/* A pop from any index, after which the newer calls move down. NULL if the call has been stolen. The deque
 * looks emptier meanwhile, so the caller notifies after. */
static inline Call *deque_owner_remove(Deque *deque, int64_t index) {
    deque->bottom = index;
    int64_t top = deque->top;
    Call *call = deque_call_at(deque, index);
    if (top < index) {
        for (deque->own_bottom--; index < deque->own_bottom; index++)
            deque_owner_write(deque, index, deque_call_at(deque, index + 1), deque_task_at(deque, index + 1));
    } else if (top > index || !atomic_compare_exchange_strong(&deque->top, &top, index + 1)) {
        call = NULL;
    }
    deque_owner_publish(deque);
    return call;
}

/* For a thief that has read `top`, and then a greater `bottom`. NULL if another has taken that call. */
ALWAYS_INLINE Call *deque_steal_at(Deque *deque, int64_t top) {
    Call *call = deque_call_at(deque, top);
    prefetch_for_write(call);
    return atomic_compare_exchange_strong(&deque->top, &top, top + 1) ? call : NULL;
}

/* NULL if it is empty, or another thief won. */
ALWAYS_INLINE Call *deque_steal(Deque *deque) {
    const int64_t top = deque->top;
    return top < deque->bottom ? deque_steal_at(deque, top) : NULL;
}

#endif
