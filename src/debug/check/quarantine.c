#include "debug/check/quarantine.h"

#include "debug/check/records.h"

/* Past these, data gears come from the heap, and freed pages are given back early. Each may end up as a
 * mapping of its own, and Linux allows a process about 65,000. */
enum { MOST_LIVE = 1 << 15, MOST_FREED = 8192 };
#define MOST_FREED_BYTES ((size_t)1 << 36)

static struct {
    atomic_size_t live;
    FreedData freed[MOST_FREED]; /* a ring */
    size_t oldest, count, bytes;
} quarantine;

static void *take_pages(size_t bytes, size_t alignment) {
    if (alignment > page_bytes() || quarantine.live >= MOST_LIVE) return NULL;
    void *memory = mmap(NULL, bytes ? bytes : 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    quarantine.live++;
    return memory;
}

static void unmap_oldest(void) {
    const Pages pages = quarantine.freed[quarantine.oldest].pages;
    munmap((void *)pages.first, pages.end - pages.first);
    quarantine.oldest = (quarantine.oldest + 1) % MOST_FREED;
    quarantine.count--;
    quarantine.bytes -= pages.end - pages.first;
}

static void retire_pages(const Data *data) {
    const size_t bytes = page_up(data->bytes ? data->bytes : 1);
    const uintptr_t first = (uintptr_t)data->memory;
    const bool is_own = data->storage == STORAGE_PAGES;
    quarantine.live -= is_own;
    /* If this fails, own pages stay readable and are unmapped in their turn; a file's are somebody else's. */
    void *memory = mmap(data->memory, bytes, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (is_own ? MAP_FIXED : 0), -1, 0);
    if (!is_own && memory != data->memory) {
        if (memory != MAP_FAILED) munmap(memory, bytes);
        return;
    }
    records_lock();
    while (quarantine.count == MOST_FREED || quarantine.bytes > MOST_FREED_BYTES) unmap_oldest();
    quarantine.freed[(quarantine.oldest + quarantine.count++) % MOST_FREED] =
        (FreedData){{first, first + bytes}, data->bytes, data_type(data)};
    quarantine.bytes += bytes;
    records_unlock();
}

void quarantine_begin(void) {
    static const DataPages pages = {take_pages, retire_pages};
    data_use_pages(&pages);
}

const FreedData *quarantine_find(uintptr_t address) {
    for (size_t index = 0; index < quarantine.count; index++) {
        const FreedData *freed = &quarantine.freed[(quarantine.oldest + index) % MOST_FREED];
        if (pages_have(freed->pages, address)) return freed;
    }
    return NULL;
}
