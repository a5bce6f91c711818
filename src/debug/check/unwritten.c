#include "debug/check/unwritten.h"

#include "context/task/rank_hooks.h"
#include "debug/check/traps.h"

#include <fcntl.h>

/* The whole data gear is copied, even for a section. */
enum { MOST_BYTES = 64 << 20, MOST_BYTES_FOR_A_SECTION = 64 << 10 };
enum { IS_OF_FILE = 61, IS_SWAPPED = 62, IS_PRESENT = 63 }; /* bits of an entry in the page map */

/* A device or MPI may hold on to the pages that it has now. */
static bool may_remap(const Range *range) {
    const Data *data = range->data;
    return data->storage == STORAGE_PAGES && !(data_flags(data) & DATA_HAS_COPIES) &&
           !(rank_hooks && rank_hooks->is_transferring()) &&
           data->bytes <= (range->bytes == data->bytes ? MOST_BYTES : MOST_BYTES_FOR_A_SECTION);
}

/* A thread that writes another section meanwhile faults, and waits for the records' lock. */
static bool remap(Pages pages) {
    const int file = memfd_create("gears-check", MFD_CLOEXEC);
    if (file < 0) return false;
    void *memory = (void *)pages.first;
    const size_t bytes = pages.end - pages.first;
    traps_take_signal();
    pages_protect(pages, PROT_READ);
    const bool is_remapped =
        write(file, memory, bytes) == (ssize_t)bytes &&
        mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0) == memory;
    if (!is_remapped) pages_protect(pages, PROT_READ | PROT_WRITE);
    close(file);
    return is_remapped;
}

/* Remapping forgets what other bodies have written. */
void unwritten_watch(Guard *guard, const Range *range) {
    if (guard->is_watched || !may_remap(range)) return;
    for (Guard *each = guard->checked->guards; each; each = each->next_on_data) each->is_watched = false;
    guard->is_watched = remap(guard->checked->pages);
}

static bool is_unwritten(int map, uintptr_t page) {
    uint64_t entry;
    if (pread(map, &entry, sizeof entry, (off_t)(page / page_bytes() * sizeof entry)) != sizeof entry)
        return false;
    return entry >> IS_OF_FILE & 1 || !(entry >> IS_PRESENT & 1 || entry >> IS_SWAPPED & 1);
}

bool unwritten_is_all(const Guard *guard, const Range *range) {
    const int map = guard->is_watched ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    if (map < 0) return false;
    const uintptr_t first = (uintptr_t)range->data->memory + range->offset;
    Pages left = pages_around(first, first + range->bytes);
    while (left.first < left.end && is_unwritten(map, left.first)) left.first += page_bytes();
    close(map);
    return left.first == left.end;
}
