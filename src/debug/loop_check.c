/* Each grain of a section that the loop may write remembers one earlier use. One is enough, since an index
 * ends before the next begins: uses that do not conflict are all alike, and the first stands for the rest. */
#include "debug/loop_check.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "context/deps/footprints.h"
#include "context/task/miss.h"
#include "debug/check.h"

#include <string.h>

enum { PAGE_BYTES = 4096, LARGEST_GRAIN = 64 };

typedef struct Use {
    const gears_access *access; /* NULL if there has been none */
    uint64_t index : 63;        /* counted through all dimensions */
    uint64_t is_mixed : 1;      /* that index has used it in more ways than one */
} Use;

/* Its grain is the largest power of two that no access has cut. */
typedef struct Page {
    size_t grain;
    Use uses[];
} Page;

typedef struct Section {
    const gears_parameter *parameter;
    uintptr_t start;
    size_t bytes;
    Page **pages;
} Section;

typedef struct Search {
    struct Search *outer; /* of a loop that waits for this one */
    const Call *call;
    unsigned count;
    Section sections[GEARS_MOST_DATA_PARAMETERS];
} Search;

static _Thread_local Search *search;

static size_t page_count(const Section *section) { return section->bytes / PAGE_BYTES + 1; }

/* A reducer's copy lies elsewhere, and so in no section. */
static bool is_written(const gears_parameter *parameter) {
    return mode_writes(parameter->mode) && !mode_reduces(parameter->mode) && !parameter->is_passed;
}

/* Footprints look at each parameter alone, so they show nothing of arguments that overlap. */
bool loop_check_is_needed(const Call *call) {
    const gears_gear *gear = call->gear;
    if (!check_is_on() || !gear->recording_row_stub || !call_extra(call) || !call_extra(call)->iterates)
        return false;
    const uint64_t own = call->flags & CALL_HAS_MERGED ? 0 : footprints_ask(call, GEARS_ASK_OWN_ELEMENTS);
    for (unsigned at = 0; at < gear->data_count; at++)
        if (is_written(gear->data_parameters[at]) && !(own >> at & 1)) return true;
    return false;
}

void loop_check_begin(const Call *call) {
    Search *outer = search;
    search = memory_new(sizeof *search);
    search->outer = outer;
    search->call = call;
    for (unsigned at = 0; at < call->gear->data_count; at++) {
        const gears_parameter *parameter = call->gear->data_parameters[at];
        if (!is_written(parameter)) continue;
        Section *section = &search->sections[search->count++];
        *section = (Section){parameter, (uintptr_t)call->claims[at].address, call->claims[at].bytes, NULL};
        section->pages = memory_new(page_count(section) * sizeof(Page *));
    }
}

void loop_check_end(void) {
    for (const Section *section = search->sections; section < search->sections + search->count; section++) {
        for (size_t page = 0; page < page_count(section); page++) memory_free(section->pages[page]);
        memory_free(section->pages);
    }
    Search *outer = search->outer;
    memory_free(search);
    search = outer;
}

static Page *page_with_grain(Page **place, size_t grain) {
    Page *old = *place;
    if (old && old->grain <= grain) return old;
    Page *page = memory_new(sizeof *page + PAGE_BYTES / grain * sizeof(Use));
    page->grain = grain;
    for (size_t at = 0; old && at < PAGE_BYTES / grain; at++)
        page->uses[at] = old->uses[at * grain / old->grain];
    memory_free(old);
    return *place = page;
}

/* Two reads, or two stores of one constant. */
static bool are_alike(const gears_access *one, const gears_access *other) {
    if (!one->is_write || !other->is_write) return !one->is_write && !other->is_write;
    return one->constant && other->constant && !strcmp(one->constant, other->constant);
}

/* Returns false if it conflicts with the earlier use, which then stays. */
static bool merge(Use *earlier, Use use) {
    if (!earlier->access) {
        *earlier = use;
        return true;
    }
    const bool is_alike = are_alike(earlier->access, use.access);
    if (earlier->index != use.index) return is_alike && !earlier->is_mixed;
    if (!is_alike) earlier->is_mixed = true;
    if (use.access->is_write) earlier->access = use.access;
    return true;
}

static void write_index(char text[INDEX_TEXT_BYTES], size_t index) {
    const size_t *extent = call_known_extra(search->call)->extent;
    index_write(text,
                (size_t[]){index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]},
                extent);
}

static Failure *report(const Section *section, size_t offset, Use earlier, Use later) {
    char first[INDEX_TEXT_BYTES], second[INDEX_TEXT_BYTES];
    write_index(first, earlier.index);
    write_index(second, later.index);
    const gears_access *before = earlier.access, *here = later.access;
    const size_t size = section->parameter->type.size;
    return failure_new(GEARS_MISUSE, NULL,
                       "check: %s:%d: %s %s element %zu of '%s' at index %s, and %s it at index %s (%s:%d)",
                       here->site.file, here->site.line, here->who, here->is_write ? "writes" : "reads",
                       offset / (size + !size), section->parameter->name, second,
                       are_alike(before, here) ? "reads"
                       : before->is_write      ? "writes"
                                               : "reads",
                       first, before->site.file, before->site.line);
}

static Failure *record_in(const Section *section, size_t offset, size_t end, Use use) {
    const size_t cuts = offset | end | LARGEST_GRAIN;
    while (offset < end) {
        Page *page = page_with_grain(&section->pages[offset / PAGE_BYTES], cuts & -cuts);
        Use *earlier = &page->uses[offset % PAGE_BYTES / page->grain];
        if (!merge(earlier, use)) return report(section, offset, *earlier, use);
        offset += page->grain;
    }
    return NULL;
}

Failure *loop_check_record(const gears_access *access, uintptr_t address, size_t bytes,
                           const size_t index[3]) {
    const size_t *extent = call_known_extra(search->call)->extent;
    const Use use = {access, index[0] + extent[0] * (index[1] + extent[1] * index[2]), false};
    for (const Section *section = search->sections; section < search->sections + search->count; section++) {
        const size_t offset = address - section->start;
        if (offset < section->bytes)
            return record_in(section, offset, smaller(offset + bytes, section->bytes), use);
    }
    return NULL;
}
