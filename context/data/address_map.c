#include "context/data/address_map.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "context/data/data.h"

#include <pthread.h>

enum { SHARD_BITS = 6, FIRST_BUCKETS = 8 };

typedef struct Shard {
    APART SpinLock lock;
    Data **buckets;
    size_t bucket_count, count;
} Shard;

static Shard shards[1 << SHARD_BITS];
static pthread_mutex_t reservations_lock = PTHREAD_MUTEX_INITIALIZER;
static RangeSet reservations;

static uint64_t hash(const void *address) { return scatter((uintptr_t)address); }

static Shard *lock_shard(const void *address) {
    Shard *shard = &shards[hash(address) >> (64 - SHARD_BITS)];
    spin_lock(&shard->lock);
    return shard;
}

static Data **bucket_of(const Shard *shard, const void *address) {
    return &shard->buckets[hash(address) >> 28 & (shard->bucket_count - 1)];
}

static void link_in(const Shard *shard, Data *data) {
    Data **bucket = bucket_of(shard, data->memory);
    data->next_in_bucket = *bucket;
    *bucket = data;
}

static void grow(Shard *shard) {
    Data **old = shard->buckets;
    const size_t old_count = shard->bucket_count;
    shard->bucket_count = old_count ? 2 * old_count : FIRST_BUCKETS;
    shard->buckets = memory_new(shard->bucket_count * sizeof(Data *));
    for (size_t index = 0; index < old_count; index++)
        for (Data *data = old[index], *next; data; data = next) {
            next = data->next_in_bucket;
            link_in(shard, data);
        }
    memory_free(old);
}

void address_map_add(Data *data) {
    Shard *shard = lock_shard(data->memory);
    if (shard->count++ == shard->bucket_count) grow(shard);
    link_in(shard, data);
    spin_unlock(&shard->lock);
}

void address_map_remove(Data *data) {
    Shard *shard = lock_shard(data->memory);
    Data **link = bucket_of(shard, data->memory);
    while (*link != data) link = &(*link)->next_in_bucket;
    *link = data->next_in_bucket;
    shard->count--;
    spin_unlock(&shard->lock);
    if (data->storage == STORAGE_WRAP) address_map_unreserve(data->memory, data->bytes);
}

Data *address_map_find(const void *address) {
    Shard *shard = lock_shard(address);
    Data *data = shard->count ? *bucket_of(shard, address) : NULL;
    while (data && data->memory != address) data = data->next_in_bucket;
    spin_unlock(&shard->lock);
    return data;
}

/* An empty wrap still reserves its address. */
static size_t bytes_to_reserve(size_t bytes) { return bytes ? bytes : 1; }

bool address_map_reserve(const void *memory, size_t bytes) {
    pthread_mutex_lock(&reservations_lock);
    const bool is_free = !range_set_intersects(&reservations, (uintptr_t)memory, bytes_to_reserve(bytes));
    if (is_free) range_set_add(&reservations, (uintptr_t)memory, bytes_to_reserve(bytes));
    pthread_mutex_unlock(&reservations_lock);
    return is_free;
}

void address_map_unreserve(const void *memory, size_t bytes) {
    pthread_mutex_lock(&reservations_lock);
    range_set_remove(&reservations, (uintptr_t)memory, bytes_to_reserve(bytes));
    pthread_mutex_unlock(&reservations_lock);
}
