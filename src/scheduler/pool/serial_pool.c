#include "scheduler/pool/serial_pool.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

enum { MAX_WINDOW = 64, OLDEST_EVERY = 256, OVERRIDE_FILTER_EVERY = 16 * OLDEST_EVERY };

size_t serial_pool_draw(SerialPool *pool, size_t bound) {
    if (!pool->has_seed) return 0;
    uint64_t bits = pool->random += GOLDEN_STEP;
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (size_t)((bits ^ bits >> 31) % bound);
}

void serial_pool_seed(SerialPool *pool, uint64_t seed) {
    static const size_t windows[] = {2, 4, 16, MAX_WINDOW};
    static const unsigned eagernesses[] = {0, 0, 2, 8, 15};
    pool->has_seed = true;
    pool->random = seed;
    pool->window = windows[serial_pool_draw(pool, sizeof windows / sizeof *windows)];
    pool->eagerness = eagernesses[serial_pool_draw(pool, sizeof eagernesses / sizeof *eagernesses)];
}

static Call **block_of(const SerialPool *pool) {
    return pool->spent ? pool->calls - pool->spent : pool->calls;
}

static void make_room(SerialPool *pool) {
    Call **block = block_of(pool);
    if (pool->spent) memmove(block, pool->calls, pool->count * sizeof(Call *));
    pool->spent = 0;
    pool->capacity = 2 * pool->count + MAX_WINDOW;
    pool->calls = memory_resize(block, pool->capacity * sizeof(Call *));
}

void serial_pool_add(SerialPool *pool, Call *call) {
    if (call_extra(call) && call_extra(call)->priority) {
        ready_queue_push(&pool->ranked, call);
        return;
    }
    if (pool->count == pool->capacity) make_room(pool);
    pool->calls[pool->count++] = call;
}

static void put_first_sibling_on_top(SerialPool *pool) {
    for (size_t low = pool->first_fresh, high = pool->count; low + 1 < high; low++, high--) {
        Call *call = pool->calls[low];
        pool->calls[low] = pool->calls[high - 1];
        pool->calls[high - 1] = call;
    }
    pool->first_fresh = pool->count;
}

static Call *take_at(SerialPool *pool, size_t index) {
    Call *call = pool->calls[index];
    pool->first_fresh = --pool->count;
    if (index) {
        memmove(&pool->calls[index], &pool->calls[index + 1], (pool->count - index) * sizeof(Call *));
    } else {
        pool->calls++;
        pool->spent++;
        pool->capacity--;
    }
    pool->picks++;
    return call;
}

static Call *take_unranked(SerialPool *pool, SerialFilter *filter, const void *argument) {
    if (!filter || !pool->has_seed) put_first_sibling_on_top(pool);
    /* A task that restarts itself must not starve the others. Overriding a filter may cost a thread, so it is
     * done less often. */
    if (pool->picks % OLDEST_EVERY == OLDEST_EVERY - 1 && (!filter || filter(pool->calls[0], argument)))
        return take_at(pool, 0);
    if (pool->picks % OVERRIDE_FILTER_EVERY == OVERRIDE_FILTER_EVERY - 1) return NULL;
    const size_t reach = smaller(pool->count, MAX_WINDOW);
    const size_t first = serial_pool_draw(pool, smaller(reach, pool->window));
    for (size_t tried = 0; tried < reach; tried++) {
        const size_t index = pool->count - 1 - (first + tried) % reach;
        if (!filter || filter(pool->calls[index], argument)) return take_at(pool, index);
    }
    return NULL;
}

Call *serial_pool_take(SerialPool *pool, SerialFilter *filter, const void *argument) {
    if (pool->count && ready_queue_top(&pool->ranked) < 0) return take_unranked(pool, filter, argument);
    return filter ? NULL : ready_queue_take(&pool->ranked, 1);
}

void serial_pool_free(SerialPool *pool) {
    memory_free(block_of(pool));
    *pool = (SerialPool){0};
}
