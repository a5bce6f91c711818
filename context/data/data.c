#include "context/data/data.h"

#include "base/memory.h"
#include "base/tools.h"
#include "context/data/address_map.h"
#include "context/data/mapping.h"
#include "context/data/poison.h"
#include "context/data/root.h"
#include "context/task/rank_hooks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGER_AT = 128, MOST_CELL_BYTES = 4096, HUGE_PAGE = 1 << 21, MOST_EXACT_BYTES = 1 << 28 };

_Static_assert(offsetof(Data, allocation) <= DATA_SMALL_AT && sizeof(Data) <= LARGER_AT,
               "the record fits its cell");

atomic_size_t data_irregular_count;
_Atomic(DataEnd *) data_end_links;

static const DataPages *own_pages;

void data_use_pages(const DataPages *pages) { own_pages = pages; }

/* A memory checker cannot tell a slab cell from its neighbours, so under one no data gear is in a cell. */
static bool needs_own_block(void) { return UNLIKELY(own_pages || tools_watch_the_heap()); }

char *data_memory(const Data *data) { return data->memory; }
size_t data_bytes(const Data *data) { return data->bytes; }
bool data_is_plain(const Data *data) { return data->storage == STORAGE_PLAIN; }

/* Whether its memory is the program's, and so outlasts it. */
static bool is_over_other_memory(const Data *data) {
    return data->storage == STORAGE_WRAP || data_is_plain(data);
}

Copies *data_copies(const Data *data) {
    const DataExtra *extra = data_find_extra(data);
    return extra ? extra->copies : NULL;
}

void data_attach_copies(Data *data, Copies *copies) {
    data_extra(data)->copies = copies;
    data_set_irregular(data, DATA_HAS_COPIES, true);
}

void data_set_irregular(Data *data, uint32_t flag, bool is_set) {
    if (is_set && !(atomic_fetch_or(&data->flags, (uint8_t)flag) & flag)) data_irregular_count++;
    if (!is_set && atomic_fetch_and(&data->flags, (uint8_t)~flag) & flag) data_irregular_count--;
}

DataExtra *data_extra(Data *data) {
    for (char *attached = data->attached;;) {
        if (attached && !is_lone_id(attached)) return (void *)attached;
        DataExtra *fresh = memory_new(sizeof *fresh);
        if (attached) atomic_init(&fresh->id, (uintptr_t)attached / 2);
        if (atomic_compare_exchange_strong(&data->attached, &attached, (char *)fresh)) return fresh;
        memory_free(fresh);
    }
}

void data_set_id(Data *data, uintptr_t id) {
    char *attached = NULL;
    if (!atomic_compare_exchange_strong(&data->attached, &attached, (char *)(2 * id + 1)) &&
        !is_lone_id(attached))
        atomic_compare_exchange_strong(&((DataExtra *)(void *)attached)->id, &(uintptr_t){0}, id);
}

gears_type data_type(const Data *data) {
    if (!(data->type & 1)) return *(const gears_type *)data->type;
    return (gears_type){.size = data->type >> 4, .kind = (gears_kind)(data->type >> 1 & 7)};
}

Data *data_over(Local *local, uintptr_t type, void *memory, size_t bytes, Storage storage) {
    /* Under a checker the first class gets no free cell, which keeps data_is_quick false. */
    const unsigned size_class = POOL_FIRST_DATA + needs_own_block();
    if (!pool_has_cell(&local->pools, size_class)) return NULL;
    Data *data = data_record_new(local, type, bytes, size_class);
    data->memory = memory;
    data->storage = (uint8_t)storage;
    address_map_add(data);
    return data;
}

/* A heap checker sees overruns at both ends only if the block has the exact size; calloc cannot align it. */
static char *allocate(size_t bytes, size_t alignment) {
    if (!needs_own_block() || bytes > MOST_EXACT_BYTES) return calloc(1, bytes + alignment);
    void *allocation = NULL;
    return posix_memalign(&allocation, alignment, bytes ? bytes : 1) ? NULL : memset(allocation, 0, bytes);
}

static Data *paged_data_new(Local *local, uintptr_t type, size_t bytes, size_t alignment) {
    const bool has_record = pool_has_cell(&local->pools, POOL_FIRST_DATA + 1);
    void *memory = has_record ? own_pages->take(bytes, alignment) : NULL;
    return memory ? data_over(local, type, memory, bytes, STORAGE_PAGES) : NULL;
}

static Data *heap_data_new(Local *local, uintptr_t type, size_t bytes, size_t alignment) {
    if (alignment < CACHE_LINE) alignment = CACHE_LINE;
    char *allocation = allocate(bytes, alignment);
    if (!allocation) return NULL;
    char *memory = allocation + (-(uintptr_t)allocation & (alignment - 1));
    const size_t lead = -(uintptr_t)memory & (HUGE_PAGE - 1);
    if (bytes >= lead + HUGE_PAGE) madvise(memory + lead, (bytes - lead) & -(size_t)HUGE_PAGE, MADV_HUGEPAGE);
    Data *data = data_over(local, type, memory, bytes, STORAGE_HEAP);
    if (!data) {
        free(allocation);
        return NULL;
    }
    data->allocation = allocation;
    pool_count_heap(&local->pools, (ptrdiff_t)bytes);
    return data;
}

Data *data_new(Local *local, uintptr_t type, size_t bytes, size_t alignment) {
    if (!needs_own_block() && bytes <= MOST_CELL_BYTES && alignment <= CACHE_LINE) {
        const bool is_small = bytes <= DATA_SMALL_BYTES && alignment <= DATA_SMALL_BYTES;
        unsigned size_class = POOL_FIRST_DATA + !is_small;
        while (!is_small && pool_cell_bytes(size_class) < LARGER_AT + bytes) size_class++;
        if (!pool_has_cell(&local->pools, size_class)) return NULL;
        if (is_small) return data_small_new(local, type, bytes);
        Data *data = data_record_new(local, type, bytes, size_class);
        data->memory = memset((char *)data + LARGER_AT, 0, bytes);
        return data;
    }
    Data *data = own_pages ? paged_data_new(local, type, bytes, alignment) : NULL;
    return data ? data : heap_data_new(local, type, bytes, alignment);
}

Data *data_far(Local *local, const void *address) {
    Data *data = data_at(address);
    if (data && data->memory == (char *)data + DATA_SMALL_AT) {
        const PoolSlab *slab = pool_slab_of(data);
        local->near_first = (uintptr_t)(slab + 1) + DATA_SMALL_AT;
        local->near_bytes = (uintptr_t)slab->cell_count * DATA_SMALL_CELL;
    } else {
#ifndef POOL_IS_SANITIZED
        local->last_far = data;
#endif
    }
    return data;
}

Data *data_at(const void *address) {
    Data *data = pool_data_cell_at(address);
    if (LIKELY(data)) return data->memory == address ? data : NULL;
    return address_map_find(address);
}

static void free_extra(Local *local, Data *data, DataExtra *extra) {
    Copies *copies = extra->copies;
    if (copies) copies->destroy(copies);
    Attachment *watch = extra->watch;
    if (watch) watch->destroy(watch);
    data_set_irregular(data, DATA_HAS_COPIES, false);
    if (data_flags(data) & DATA_POISONED) poison_forget(data);
    for (size_t index = 0; index < extra->owned_count; index++) root_release(local, extra->owned[index]);
    memory_free(extra->owned);
    memory_free(extra);
}

static void free_data(Local *local, Data *data) {
    if (UNLIKELY(root_has_own_lock(data))) root_drop_own_lock(data);
    DataExtra *extra = data_find_extra(data);
    if (UNLIKELY(data_end_links) &&
        (data->storage == STORAGE_CELL ? extra != NULL : !is_over_other_memory(data)))
        data_end_links(local, data->memory, data->bytes);
    if (extra) free_extra(local, data, extra);
    scope_clear(local, &data->root);
    if (data->storage != STORAGE_CELL && !data_is_plain(data)) address_map_remove(data);
    if (data->storage == STORAGE_HEAP) {
        free(data->allocation);
        pool_count_heap(&local->pools, -(ptrdiff_t)data->bytes);
    }
    if (data->storage == STORAGE_RECEIVED) rank_hooks->recycle(data->allocation);
    if (data->storage == STORAGE_MAPPED) mapping_close(data->allocation);
    if (data->storage == STORAGE_PAGES || (data->storage == STORAGE_MAPPED && own_pages))
        own_pages->retire(data);
    data->memory = NULL;
    pool_give(&local->pools, data->size_class, data);
}

bool data_try_retain(Data *data) {
    uint32_t holds = data->holds;
    while (holds && !atomic_compare_exchange_weak(&data->holds, &holds, holds + 1)) {
    }
    return holds;
}

void data_drop(Local *local, Data *data) {
    if (atomic_fetch_sub_explicit(&data->holds, 1, memory_order_acq_rel) != 1) return;
    Event *unwanted_gate = root_take_gate(data);
    if (unwanted_gate) event_signal(local, unwanted_gate);
    if (!is_over_other_memory(data) || !(data_flags(data) & DATA_HAS_COPIES)) {
        data_free(local, data);
        return;
    }
    data->next_to_free = local->wraps_to_fetch;
    local->wraps_to_fetch = data;
}

void data_free(Local *local, Data *data) {
    data->next_to_free = local->data_to_free;
    local->data_to_free = data;
    if (local->is_freeing_data) return;
    local->is_freeing_data = true;
    while ((data = local->data_to_free)) {
        local->data_to_free = data->next_to_free;
        free_data(local, data);
    }
    local->is_freeing_data = false;
}

static void count_if_live(void *cell, void *count) {
    *(size_t *)count += ((const Data *)cell)->memory != NULL;
}

size_t data_live_count(void) {
    size_t count = 0;
    pool_each_cell(POOL_FIRST_DATA, POOL_CLASSES, count_if_live, &count);
    return count;
}
