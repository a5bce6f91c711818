#include "context/data/mapping.h"

#include "base/containers/list.h"
#include "base/memory.h"
#include "base/spin.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static SpinLock lock;
static Mapping *mappings;

Mapping *mapping_open(const char *path, int descriptor, size_t bytes) {
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (memory == MAP_FAILED) return NULL;
    Failure *loss = failure_new(GEARS_FAILED, NULL,
                                "%s: the file has shrunk since it was mapped, or cannot be read", path);
    loss->is_handled = true;
    Mapping *mapping = memory_new(sizeof *mapping);
    *mapping = (Mapping){.memory = memory, .bytes = bytes, .loss = loss};
    spin_lock(&lock);
    LIST_PUSH(&mappings, mapping);
    spin_unlock(&lock);
    return mapping;
}

void mapping_close(Mapping *mapping) {
    spin_lock(&lock);
    LIST_LEAVE(mapping);
    spin_unlock(&lock);
    munmap(mapping->memory, mapping->bytes);
    failure_release(mapping->loss);
    memory_free(mapping);
}

/* One page at a time, so that a task that reads another lost page fails too. */
Failure *mapping_patch(void *address, bool *is_patched) {
    const size_t page_bytes = (size_t)getpagesize();
    char *page = (char *)address - (uintptr_t)address % page_bytes;
    spin_lock(&lock);
    const Mapping *mapping = mappings;
    while (mapping && (uintptr_t)page - (uintptr_t)mapping->memory >= mapping->bytes) mapping = mapping->next;
    Failure *loss = mapping ? failure_retain(mapping->loss) : NULL;
    spin_unlock(&lock);
    if (!loss) return NULL;
    loss->is_handled = false;
    *is_patched = mmap(page, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                       0) == page;
    return loss;
}
