/* One lock guards everything. Blocks are cut from the low end of a chunk and regions from the high end. */
#include "base/reserve.h"

#include "base/memory.h"
#include "base/spin.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* The least is a slab for each class of record, and as much again. */
enum { FIRST_BYTES = 64 << 10, LEAST_BYTES = 12 << 20, SMALLEST_CLASS = 4, CLASSES = 48 };

typedef struct Chunk {
    struct Chunk *next;
    uintptr_t start, low, high, end; /* from `low` to `high` is free */
} Chunk;

/* Just before each block. */
typedef struct Header {
    struct Header *next_free;
    size_t size_class;
} Header;

ReserveState reserve_state;

static struct {
    SpinLock lock;
    Chunk *chunks;
    Header *free_blocks[CLASSES];
    size_t slab_bytes;
} reserve;

void reserve_lock(void) { spin_lock(&reserve.lock); }
void reserve_unlock(void) { spin_unlock(&reserve.lock); }

static void add_chunk(void *memory, size_t bytes) {
    Chunk *chunk = memory;
    const uintptr_t start = (uintptr_t)memory;
    *chunk = (Chunk){reserve.chunks, start, start + sizeof *chunk, start + bytes, start + bytes};
    reserve.chunks = chunk;
}

/* The first is static, and large enough for reporting that memory has run out. */
static Chunk *chunks(void) {
    static _Alignas(Chunk) char first[FIRST_BYTES];
    if (!reserve.chunks) add_chunk(first, sizeof first);
    return reserve.chunks;
}

static size_t free_bytes(void) {
    size_t bytes = 0;
    for (const Chunk *chunk = chunks(); chunk; chunk = chunk->next) bytes += chunk->high - chunk->low;
    return bytes;
}

static size_t wanted_bytes(void) { return LEAST_BYTES + reserve.slab_bytes; }

static void note_level(void) { reserve_state.is_full = free_bytes() >= wanted_bytes(); }

bool reserve_fill(void) {
    reserve_lock();
    const size_t wanted = wanted_bytes(), held = free_bytes();
    if (held < wanted) {
        const size_t bytes = wanted - held + wanted / 2;
        void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory != MAP_FAILED) {
            madvise(memory, bytes, MADV_NOHUGEPAGE);
            add_chunk(memory, bytes);
        }
    }
    note_level();
    const bool is_full = reserve_state.is_full;
    reserve_unlock();
    return is_full;
}

void reserve_make_do(void) {
    if (!reserve_is_low() || reserve_fill()) return;
    reserve_lock();
    if (free_bytes() >= LEAST_BYTES) reserve_state.is_full = true;
    reserve_unlock();
}

void reserve_expect(size_t bytes) {
    reserve_lock();
    reserve.slab_bytes += bytes;
    note_level();
    reserve_unlock();
}

static Header *cut_block(size_t size_class) {
    const size_t bytes = (size_t)1 << size_class;
    const size_t alignment = bytes < APART_BYTES ? sizeof(Header) : APART_BYTES;
    for (Chunk *chunk = chunks(); chunk; chunk = chunk->next) {
        const uintptr_t block = (chunk->low + sizeof(Header) + alignment - 1) & -alignment;
        if (block + bytes > chunk->high) continue;
        if (chunk->low == (uintptr_t)(chunk + 1))
            memory_show_to_leak_checker(chunk, chunk->end - chunk->start);
        chunk->low = block + bytes;
        return (Header *)block - 1;
    }
    return NULL;
}

void *reserve_take(size_t bytes) {
    size_t size_class = SMALLEST_CLASS;
    while (size_class < CLASSES && (size_t)1 << size_class < bytes) size_class++;
    if (size_class == CLASSES) return NULL;
    reserve_lock();
    Header *header = reserve.free_blocks[size_class];
    if (header)
        reserve.free_blocks[size_class] = header->next_free;
    else
        header = cut_block(size_class);
    reserve_state.has_lent = true;
    note_level();
    reserve_unlock();
    if (!header) return NULL;
    header->size_class = size_class;
    return memset(header + 1, 0, bytes);
}

void reserve_give_back(void *block) {
    Header *header = (Header *)block - 1;
    reserve_lock();
    header->next_free = reserve.free_blocks[header->size_class];
    reserve.free_blocks[header->size_class] = header;
    reserve_unlock();
}

size_t reserve_size_of(const void *block) { return (size_t)1 << ((const Header *)block - 1)->size_class; }

bool reserve_contains(const void *address) {
    reserve_lock();
    const Chunk *chunk = reserve.chunks;
    while (chunk && ((uintptr_t)address < chunk->start || (uintptr_t)address >= chunk->end))
        chunk = chunk->next;
    reserve_unlock();
    return chunk;
}

void *reserve_take_region(size_t bytes) {
    reserve_lock();
    Chunk *chunk = chunks();
    while (chunk && (chunk->high & -bytes) < chunk->low + bytes) chunk = chunk->next;
    const uintptr_t region = chunk ? chunk->high = (chunk->high & -bytes) - bytes : 0;
    note_level();
    reserve_unlock();
    return (void *)region;
}
