/* Ranges of whole pages, and their protection. */
#ifndef GEARS_PAGES_H
#define GEARS_PAGES_H

#include "base/numbers.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Empty unless first < end. */
typedef struct Pages {
    uintptr_t first, end;
} Pages;

static inline uintptr_t page_bytes(void) { return (uintptr_t)getpagesize(); }
static inline uintptr_t page_down(uintptr_t address) { return address & -page_bytes(); }
static inline uintptr_t page_up(uintptr_t address) { return page_down(address + page_bytes() - 1); }

static inline Pages pages_around(uintptr_t first, uintptr_t end) {
    return (Pages){page_down(first), page_up(end)};
}
static inline Pages pages_within(uintptr_t first, uintptr_t end) {
    return (Pages){page_up(first), page_down(end)};
}
static inline bool pages_have(Pages pages, uintptr_t address) {
    return pages.first <= address && address < pages.end;
}

static inline Pages pages_common(Pages a, Pages b) {
    return (Pages){larger(a.first, b.first), smaller(a.end, b.end)};
}

/* If it fails, the checker may miss an error, but the program runs on. */
static inline void pages_protect(Pages pages, int protection) {
    if (pages.first < pages.end) mprotect((void *)pages.first, pages.end - pages.first, protection);
}

#endif
