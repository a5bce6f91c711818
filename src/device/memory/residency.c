/* Invariants:
 * - A byte in `stale` is valid in exactly one window. A byte outside it is valid on the host once no command
 *   in transit writes it. A byte in a window's `valid` is valid there for any command made from now on.
 * - transit[writes].ranges covers the unfinished commands that read, or write, the host's memory. It is
 *   emptied when the last of them ends. Until then it may cover too
 *   much, which causes a needless fetch; the fetch then trims it.
 * - A residency's lock guards its sets, its windows' `valid`, and changes to its list of windows, which only
 *   the device thread makes. It is on the `residents` list exactly when some window has a valid byte.
 * - A freed data gear's residency goes to `freed` if it has windows, and then belongs to the device thread.
 * - Locks are taken in the order: `eviction`, one residency, then residents. Only the first is held across an
 * OpenCL call. */
#include "device/memory/residency.h"

#include "base/containers/list.h"
#include "base/memory.h"
#include "device/jobs.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Transit {
    RangeSet ranges;
    size_t count;
} Transit;

struct Residency {
    Copies copies;
    Data *data;
    pthread_mutex_t lock, eviction;
    Window *windows;
    RangeSet stale; /* on the host */
    Transit transit[2];
    RangeSet unconfirmed, unfilled;
    UnconfirmedWrite *unconfirmed_writes;
    size_t row_pitch;
    Pin pin;
    bool is_resident, is_freed;
    Residency *next, **link; /* among the residents */
    Residency *next_freed;
};

static struct {
    pthread_mutex_t lock;
    Residency *members;
} residents = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Relaxed: a caller that must see a resident is ordered after the job that made it one, by `issued`. */
static atomic_bool has_residents;

static _Atomic(Residency *) freed;

static void lock(Residency *residency) { pthread_mutex_lock(&residency->lock); }
static void unlock(Residency *residency) { pthread_mutex_unlock(&residency->lock); }

static bool has_valid_bytes(const Residency *residency) {
    for (const Window *each = residency->windows; each; each = each->next)
        if (!range_set_is_empty(&each->valid)) return true;
    return false;
}

/* Keeps it on the `residents` list exactly when it has a valid byte. */
static void update_residents(Residency *residency) {
    if (residency->is_resident == (!residency->is_freed && has_valid_bytes(residency))) return;
    residency->is_resident = !residency->is_resident;
    pthread_mutex_lock(&residents.lock);
    if (residency->is_resident)
        LIST_PUSH(&residents.members, residency);
    else
        LIST_LEAVE(residency);
    atomic_store_explicit(&has_residents, residents.members != NULL, memory_order_relaxed);
    pthread_mutex_unlock(&residents.lock);
}

void device_each_resident(void (*visit)(Data *data, void *argument), void *argument) {
    if (!atomic_load_explicit(&has_residents, memory_order_relaxed)) return;
    pthread_mutex_lock(&residents.lock);
    for (Residency *each = residents.members; each; each = each->next) visit(each->data, argument);
    pthread_mutex_unlock(&residents.lock);
}

void residency_reset_locks(void) { pthread_mutex_init(&residents.lock, NULL); }

/* ---- Creation and destruction ---- */

static void free_residency(Residency *residency) {
    pthread_mutex_destroy(&residency->eviction);
    pthread_mutex_destroy(&residency->lock);
    memory_free(residency);
}

/* It waits for an eviction, which writes the memory that is about to be freed. An eviction runs no callback,
 * so that cannot deadlock. */
static void destroy(Copies *copies) {
    Residency *residency = (Residency *)copies;
    pthread_mutex_lock(&residency->eviction);
    lock(residency);
    residency->is_freed = true;
    update_residents(residency);
    unlock(residency);
    pthread_mutex_unlock(&residency->eviction);
    pins_release(&residency->pin);
    lock(residency);
    bool has_windows = residency->windows != NULL;
    if (has_windows) {
        residency->next_freed = freed;
        while (!atomic_compare_exchange_weak(&freed, &residency->next_freed, residency)) continue;
    }
    unlock(residency);
    if (has_windows)
        jobs_wake();
    else
        free_residency(residency);
}

void residency_collect(void (*remove)(Window *window)) {
    if (!atomic_load(&freed)) return;
    for (Residency *residency, *list = atomic_exchange(&freed, NULL); (residency = list);) {
        /* Lets `destroy` finish its unlock. */
        lock(residency);
        list = residency->next_freed;
        unlock(residency);
        while (residency->windows) remove(residency->windows);
        free_residency(residency);
    }
}

static bool is_settled(Copies *copies, size_t offset, size_t bytes, bool is_write);

Residency *residency_ensure(Data *data) {
    Residency *residency = residency_of(data);
    if (residency) return residency;
    residency = memory_new(sizeof *residency);
    *residency = (Residency){.copies = {destroy, is_settled},
                             .data = data,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .eviction = PTHREAD_MUTEX_INITIALIZER};
    data_attach_copies(data, &residency->copies);
    return residency;
}

Data *residency_data(const Residency *residency) { return residency->data; }
Pin *residency_pin(Residency *residency) { return &residency->pin; }
Window *residency_windows(const Residency *residency) { return residency->windows; }

size_t residency_row_pitch(Residency *residency) {
    lock(residency);
    const size_t pitch = residency->row_pitch;
    unlock(residency);
    return pitch;
}

void residency_add_window(Window *window) {
    Residency *residency = window->residency;
    lock(residency);
    window->next = residency->windows;
    residency->windows = window;
    unlock(residency);
}

static void forget(Residency *residency) {
    range_set_clear(&residency->stale);
    range_set_clear(&residency->unfilled);
    for (int writes = 0; writes < 2; writes++) {
        range_set_clear(&residency->transit[writes].ranges);
        residency->transit[writes].count = 0;
    }
}

void residency_remove_window(Window *window) {
    Residency *residency = window->residency;
    lock(residency);
    Window **link = &residency->windows;
    while (*link != window) link = &(*link)->next;
    *link = window->next;
    range_set_clear(&window->valid);
    if (!residency->windows) forget(residency);
    update_residents(residency);
    unlock(residency);
}

bool residency_begin_eviction(Residency *residency) {
    pthread_mutex_lock(&residency->eviction);
    return !residency->is_freed;
}

void residency_end_eviction(Residency *residency) { pthread_mutex_unlock(&residency->eviction); }

/* ---- Queries ---- */

static size_t bytes_within(const RangeSet *set, Block block) {
    size_t bytes = 0;
    EACH_RUN (rest, block)
        for (Span part; range_set_next_part(set, &rest, &part);) bytes += part.bytes;
    return bytes;
}

size_t residency_bytes_only_on_device(const DeviceUse *use) {
    Residency *residency = residency_of(use->range.data);
    if (!residency) return 0;
    lock(residency);
    size_t bytes = bytes_within(&residency->stale, use_block(use));
    unlock(residency);
    return bytes;
}

size_t residency_bytes_on(const DeviceUse *use, const Device *device) {
    Residency *residency = residency_of(use->range.data);
    if (!residency) return 0;
    size_t most = 0;
    lock(residency);
    for (const Window *each = residency->windows; each; each = each->next) {
        size_t bytes = !device || each->device == device ? bytes_within(&each->valid, use_block(use)) : 0;
        if (bytes > most) most = bytes;
    }
    unlock(residency);
    return most;
}

bool residency_next_missing(Window *window, Span *rest, Span *missing) {
    lock(window->residency);
    bool is_found = range_set_next_gap(&window->valid, rest, missing);
    unlock(window->residency);
    return is_found;
}

bool residency_next_dirty(Window *window, Span *rest, Span *dirty) {
    const size_t end = span_end(*rest);
    bool is_found = false;
    lock(window->residency);
    for (Span valid; !is_found && range_set_next_part(&window->valid, rest, &valid);)
        is_found = range_set_next_part(&window->residency->stale, &valid, dirty);
    unlock(window->residency);
    if (is_found) *rest = (Span){span_end(*dirty), end - span_end(*dirty)};
    return is_found;
}

/* ---- Commands in transit ---- */

static void cover(RangeSet *set, Span span) {
    if (!range_set_covers(set, span.offset, span.bytes)) range_set_add(set, span.offset, span.bytes);
}

static void uncover(RangeSet *set, Span span) { range_set_remove(set, span.offset, span.bytes); }

void residency_begin_transit(Residency *residency, Block block, bool writes) {
    lock(residency);
    EACH_RUN (run, block) cover(&residency->transit[writes].ranges, run);
    residency->transit[writes].count++;
    unlock(residency);
}

void residency_end_transit(Residency *residency, bool writes) {
    Transit *transit = &residency->transit[writes];
    lock(residency);
    if (--transit->count == 0) range_set_clear(&transit->ranges);
    unlock(residency);
}

static bool meets(const RangeSet *set, const DeviceUse *use) { return set_meets(set, use_block(use)); }

static bool is_in_transit(const Residency *residency, const DeviceUse *use) {
    return meets(&residency->transit[true].ranges, use) ||
           (mode_writes(use->mode) && meets(&residency->transit[false].ranges, use));
}

bool residency_is_in_transit(const DeviceUse *use) {
    Residency *residency = residency_of(use->range.data);
    lock(residency);
    bool must_wait = is_in_transit(residency, use);
    unlock(residency);
    return must_wait;
}

void residency_trim_transit(const DeviceUse *use) {
    Residency *residency = residency_of(use->range.data);
    lock(residency);
    for (int writes = !mode_writes(use->mode); writes < 2; writes++)
        EACH_RUN (run, use_block(use)) uncover(&residency->transit[writes].ranges, run);
    unlock(residency);
}

/* ---- Changes ---- */

static void note_pitch(Residency *residency, Pitch pitch) {
    if (pitch.row) residency->row_pitch = pitch.row;
}

void residency_note_upload(Window *window, Block block) {
    lock(window->residency);
    note_pitch(window->residency, block.pitch);
    EACH_RUN (run, block) cover(&window->valid, run);
    update_residents(window->residency);
    unlock(window->residency);
}

void residency_note_download(Window *window, Block block) {
    lock(window->residency);
    EACH_RUN (run, block) {
        uncover(&window->residency->stale, run);
        uncover(&window->residency->unfilled, run);
    }
    unlock(window->residency);
}

/* The block becomes valid only in `writer`, or only on the host if that is NULL. */
static void note_write(Residency *residency, Window *writer, Block block) {
    note_pitch(residency, block.pitch);
    EACH_RUN (run, block) {
        (writer ? cover : uncover)(&residency->stale, run);
        for (Window *each = residency->windows; each; each = each->next)
            if (spans_meet(each->span, run)) (each == writer ? cover : uncover)(&each->valid, run);
    }
    update_residents(residency);
}

void residency_note_write(const DeviceUse *use, Window *writer) {
    Residency *residency = residency_of(use->range.data);
    lock(residency);
    note_write(residency, writer, use_block(use));
    unlock(residency);
}

/* ---- Unconfirmed writes ---- */

UnconfirmedWrite **residency_unconfirmed_writes(Residency *residency) {
    return &residency->unconfirmed_writes;
}

/* A borrowed buffer is the host's copy. */
void residency_note_unconfirmed(Window *writer, Span span) {
    Residency *residency = writer->residency;
    lock(residency);
    cover(&residency->unconfirmed, span);
    for (Span missing; !writer->buffer->is_borrowed && range_set_next_gap(&writer->valid, &span, &missing);)
        cover(&residency->unfilled, missing);
    unlock(residency);
}

void residency_confirm(const Range *range) {
    Residency *residency = residency_of(range->data);
    lock(residency);
    uncover(&residency->unconfirmed, span_of(range));
    unlock(residency);
}

bool device_is_unconfirmed(const DeviceUse *use) {
    Residency *residency = residency_of(use->range.data);
    if (!residency) return false;
    lock(residency);
    const bool is_unconfirmed = meets(&residency->unconfirmed, use);
    unlock(residency);
    return is_unconfirmed;
}

/* Only the device thread uses `unfilled`. */
bool residency_is_unfilled(const Residency *residency, Span span) {
    return range_set_intersects(&residency->unfilled, span.offset, span.bytes);
}

void residency_note_success(const Range *range) {
    uncover(&residency_of(range->data)->unfilled, span_of(range));
}

void residency_note_failure(const Range *range) {
    Residency *residency = residency_of(range->data);
    lock(residency);
    for (Span rest = span_of(range), part; range_set_next_part(&residency->unfilled, &rest, &part);)
        note_write(residency, NULL, block_of(part));
    uncover(&residency->unfilled, span_of(range));
    unlock(residency);
}

/* ---- Uses on the host ---- */

/* Even an `out` is refused bytes that only a device has: another use of the same call may read them,
 * and only a fetch sees all the uses. It downloads nothing for the `out` itself. */
static bool is_free_for_host(const Residency *residency, const DeviceUse *use) {
    return !meets(&residency->stale, use) && !is_in_transit(residency, use) &&
           !meets(&residency->unconfirmed, use);
}

static bool is_settled(Copies *copies, size_t offset, size_t bytes, bool is_write) {
    Residency *residency = (Residency *)copies;
    const DeviceUse use = {.range = {residency->data, offset, bytes},
                           .mode = is_write ? GEARS_INOUT : GEARS_IN};
    lock(residency);
    bool needs_nothing = is_free_for_host(residency, &use);
    for (const Window *each = residency->windows; is_write && each; each = each->next)
        needs_nothing &= !meets(&each->valid, &use);
    unlock(residency);
    return needs_nothing;
}

bool device_host_may_use(const DeviceUse *use) {
    if (!use_has_bytes(use)) return true;
    Residency *residency = residency_of(use->range.data);
    lock(residency);
    const bool may_use = is_free_for_host(residency, use);
    if (may_use && mode_writes(use->mode)) note_write(residency, NULL, use_block(use));
    unlock(residency);
    return may_use;
}
