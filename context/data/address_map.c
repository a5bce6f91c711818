#include "context/data/address_map.h"

#include "base/containers/treap.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "context/data/data.h"

#include <pthread.h>

enum { SHARD_BITS = 6, FIRST_BUCKETS = 8 };

typedef struct Shard {
    APART SpinLock lock;
    Data **buckets;
    size_t bucket_count, count;
    bool is_ordered; /* its data gears are in the tree too */
} Shard;

static Shard shards[1 << SHARD_BITS];
static pthread_mutex_t reservations_lock = PTHREAD_MUTEX_INITIALIZER;
static RangeSet reservations;
static atomic_bool has_wraps;

typedef struct Ordered {
    TreapNode node;
    Data *data;
} Ordered;

/* Its lock is taken after a shard's. */
static struct {
    APART SpinLock lock;
    _Atomic(TreapNode *) root;
    pthread_once_t once;
} ordered = {.once = PTHREAD_ONCE_INIT};

/* Where a wrap overlaps another data gear, the tree has only the first. */
static void add_ordered(Data *data) {
    const uintptr_t first = (uintptr_t)data->memory, end = first + data->bytes;
    Ordered *entry = memory_new(sizeof *entry);
    *entry = (Ordered){treap_node(first, end), data};
    spin_lock(&ordered.lock);
    TreapNode *root = ordered.root;
    const bool is_added = first < end && !treap_find(root, first, end);
    if (is_added) treap_insert(&root, &entry->node, NULL, NULL);
    ordered.root = root;
    spin_unlock(&ordered.lock);
    if (!is_added) memory_free(entry);
}

static Ordered *find_ordered(const void *address) {
    return (Ordered *)treap_find(ordered.root, (uintptr_t)address, (uintptr_t)address + 1);
}

static void remove_ordered(const Data *data) {
    spin_lock(&ordered.lock);
    TreapNode *root = ordered.root;
    Ordered *entry = find_ordered(data->memory);
    if (entry && entry->data != data) entry = NULL;
    if (entry) treap_remove(&root, &entry->node);
    ordered.root = root;
    spin_unlock(&ordered.lock);
    memory_free(entry);
}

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
    if (UNLIKELY(shard->is_ordered)) add_ordered(data);
    spin_unlock(&shard->lock);
}

void address_map_remove(Data *data) {
    Shard *shard = lock_shard(data->memory);
    Data **link = bucket_of(shard, data->memory);
    while (*link != data) link = &(*link)->next_in_bucket;
    *link = data->next_in_bucket;
    shard->count--;
    if (UNLIKELY(shard->is_ordered)) remove_ordered(data);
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

static void order_all(void) {
    for (Shard *shard = shards; shard < shards + (1 << SHARD_BITS); shard++) {
        spin_lock(&shard->lock);
        shard->is_ordered = true;
        for (size_t index = 0; index < shard->bucket_count; index++)
            for (Data *data = shard->buckets[index]; data; data = data->next_in_bucket) add_ordered(data);
        spin_unlock(&shard->lock);
    }
}

Data *address_map_find_around(const void *address) {
    pthread_once(&ordered.once, order_all);
    if (!ordered.root) return NULL;
    spin_lock(&ordered.lock);
    const Ordered *entry = find_ordered(address);
    Data *data = entry ? entry->data : NULL;
    spin_unlock(&ordered.lock);
    return data;
}

bool address_map_has_wraps(void) { return has_wraps; }

/* An empty wrap still reserves its address. */
static size_t bytes_to_reserve(size_t bytes) { return bytes ? bytes : 1; }

bool address_map_reserve(const void *memory, size_t bytes) {
    pthread_mutex_lock(&reservations_lock);
    if (!has_wraps) has_wraps = true;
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
