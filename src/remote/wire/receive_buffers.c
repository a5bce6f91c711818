#include "remote/wire/receive_buffers.h"

#include "context/frame/frame.h"
#include "remote/wire/job.h"
#include "scheduler/state/thread.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { LEAST_BLOCK = 4096, HUGE_PAGE = 2 << 20, MOST_SPARES = 16, MOST_SPARE_BYTES = 64 << 20 };

typedef struct ReceiveBlock {
    size_t bytes;
    char *memory;
} ReceiveBlock;

static struct {
    SpinLock lock;
    ReceiveBlock *blocks[MOST_SPARES]; /* oldest first */
    size_t count, bytes;
} spares;

/* Called with the lock held. */
static ReceiveBlock *remove_spare(size_t index) {
    ReceiveBlock *block = spares.blocks[index];
    for (spares.count--; index < spares.count; index++) spares.blocks[index] = spares.blocks[index + 1];
    spares.bytes -= block->bytes;
    return block;
}

static ReceiveBlock *take_spare(size_t bytes) {
    ReceiveBlock *block = NULL;
    spin_lock(&spares.lock);
    for (size_t index = spares.count; !block && index--;)
        if (spares.blocks[index]->bytes >= bytes && spares.blocks[index]->bytes - bytes <= bytes / 4)
            block = remove_spare(index);
    spin_unlock(&spares.lock);
    return block;
}

/* Frees the oldest spares until there is room for `block`, which may be NULL to free them all. */
static void make_room_for(ReceiveBlock *block) {
    for (;;) {
        spin_lock(&spares.lock);
        const bool fits =
            block && spares.count < MOST_SPARES && spares.bytes + block->bytes <= MOST_SPARE_BYTES;
        ReceiveBlock *oldest = !fits && spares.count ? remove_spare(0) : NULL;
        if (fits) {
            spares.blocks[spares.count++] = block;
            spares.bytes += block->bytes;
        }
        spin_unlock(&spares.lock);
        if (!oldest) return;
        free(oldest);
    }
}

void receive_buffers_recycle(void *allocation) {
    ReceiveBlock *block = allocation;
    /* A sanitizer should see each use after the free. */
#ifndef POOL_IS_SANITIZED
    if (job.is_open && block->bytes <= MOST_SPARE_BYTES) {
        make_room_for(block);
        return;
    }
#endif
    free(block);
}

void receive_allocator_free_spare(void) { make_room_for(NULL); }

static ReceiveBlock *block_new(size_t bytes) {
    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    ReceiveBlock *block = malloc(sizeof *block + alignment + bytes);
    if (!block) return NULL;
    *block = (ReceiveBlock){bytes, (char *)(block + 1) + (-(uintptr_t)(block + 1) & (alignment - 1))};
    if (bytes >= HUGE_PAGE) madvise(block->memory, bytes & -(size_t)HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

static Data *data_in_block(Local *local, const gears_type *type, size_t bytes) {
    ReceiveBlock *block = take_spare(bytes);
    if (!block) block = block_new(bytes);
    Data *data =
        block ? data_over(local, type_by_address(type), block->memory, bytes, STORAGE_RECEIVED) : NULL;
    if (data)
        data->allocation = block;
    else
        free(block);
    return data;
}

Data *receive_buffers_new_data(const gears_type *type, size_t bytes, uint32_t keeps, int sender) {
    Thread *thread = thread_current();
    Local *local = &thread->local;
    Data *data = bytes > LEAST_BLOCK && type->alignment <= CACHE_LINE
                     ? data_in_block(local, type, bytes)
                     : data_new(local, type_by_address(type), bytes, type->alignment);
    if (!data) job_abort("cannot allocate %zu bytes for a data gear from rank %d", bytes, sender);
    /* As frame_adopt outside a gear, and root_share; but no other thread has seen it yet. */
    atomic_store_explicit(&data->made_index, UINT32_MAX, memory_order_relaxed);
    data_set_private_to(data, NULL);
    atomic_store_explicit(&data->keeps, keeps, memory_order_relaxed);
    atomic_store_explicit(&data->flags, data_flags(data) | DATA_KEPT | DATA_SHARED, memory_order_relaxed);
    return data;
}
