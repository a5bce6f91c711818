#include "debug/check/watchpoints.h"

#include "debug/system/stepping.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

enum { WATCHPOINTS = 4, WORD_BYTES = 8, GUARDS_LOOKED_AT = 16, RAISED_BY_PERF = 6 };

/* Each takes some tens of microseconds to set. */
static size_t left_this_run = 20000;

static _Thread_local struct {
    pid_t process; /* a fork does not copy the mappings */
    unsigned count;
    void *mappings[WATCHPOINTS];
} own FIXED_TLS;

static int open_event(uintptr_t address, size_t bytes) {
#ifdef PERF_ATTR_SIZE_VER7
    const struct perf_event_attr event = {.type = PERF_TYPE_BREAKPOINT,
                                          .size = PERF_ATTR_SIZE_VER7,
                                          .sample_period = 1,
                                          .exclude_kernel = 1,
                                          .exclude_hv = 1,
                                          .remove_on_exec = 1,
                                          .sigtrap = 1,
                                          .bp_type = HW_BREAKPOINT_RW,
                                          .bp_addr = address,
                                          .bp_len = bytes};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
#else
    return (void)address, (void)bytes, -1;
#endif
}

/* A mapping keeps the event, since the program may close or count its descriptors. */
static void watch_word(const CheckedData *checked, uintptr_t address, size_t bytes) {
    if (own.count == WATCHPOINTS || !left_this_run || pages_have(checked->pages, address)) return;
    left_this_run--;
    const int event = open_event(address, bytes);
    if (event < 0) return;
    void *mapping = mmap(NULL, page_bytes(), PROT_READ, MAP_SHARED, event, 0);
    close(event);
    if (mapping != MAP_FAILED) own.mappings[own.count++] = mapping;
    own.process = getpid();
}

/* A watchpoint is aligned to its size. */
static size_t word_at(uintptr_t edge, size_t room) {
    size_t bytes = WORD_BYTES;
    while (bytes > room || edge % bytes) bytes /= 2;
    return bytes;
}

/* The bytes of a guard's latest handover that have no watchpoint yet. */
typedef struct Unwatched {
    const CheckedData *checked;
    uintptr_t first, end;
} Unwatched;

static void watch_an_end(Unwatched *rest, bool is_last) {
    if (rest->first == rest->end) return;
    const size_t bytes = word_at(is_last ? rest->end : rest->first, rest->end - rest->first);
    watch_word(rest->checked, is_last ? rest->end - bytes : rest->first, bytes);
    if (is_last)
        rest->end -= bytes;
    else
        rest->first += bytes;
}

static bool find_unwatched(const Guard *guard, Unwatched *rest) {
    const Handover *handover = guard_handover(guard, 0);
    if (!handover || handover->allows_reading) return false;
    const uintptr_t first = (uintptr_t)guard->checked->data->memory + handover->span.offset;
    *rest = (Unwatched){guard->checked, first, first + handover->span.bytes};
    return !pages_have(guard->checked->pages, first) || !pages_have(guard->checked->pages, rest->end - 1);
}

/* Each handover gets its first word watched, then its last, and then those after the first. */
void watchpoints_set(const CheckedBody *body) {
    watchpoints_clear();
    Unwatched rests[WATCHPOINTS];
    unsigned count = 0;
    const Guard *guard = body->newest;
    for (unsigned looks = 0; guard && looks < GUARDS_LOOKED_AT && count < WATCHPOINTS; looks++) {
        count += find_unwatched(guard, &rests[count]);
        guard = guard->older;
    }
    if (!count || !left_this_run || !stepping_prepare()) return;
    for (unsigned round = 0; round < WATCHPOINTS; round++)
        for (Unwatched *rest = rests; rest < rests + count; rest++) watch_an_end(rest, round == 1);
}

void watchpoints_clear(void) {
    if (own.count && own.process != getpid()) own.count = 0;
    while (own.count) munmap(own.mappings[--own.count], page_bytes());
}

bool watchpoints_have_raised(const siginfo_t *info) { return own.process && info->si_code == RAISED_BY_PERF; }

const Guard *watchpoints_guard_at(const CheckedBody *body, uintptr_t address) {
    for (const Guard *guard = body->newest; guard; guard = guard->older) {
        const size_t offset = address - (uintptr_t)guard->checked->data->memory;
        if (offset < guard->checked->data->bytes && range_set_intersects(&guard->no_touch, offset, 1))
            return guard;
    }
    return NULL;
}
