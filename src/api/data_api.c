/* The public calls about data gears. */
#include "gears.h"

#include "api/caller.h"
#include "context/data/address_map.h"
#include "context/data/links.h"
#include "context/frame/refusal.h"
#include "context/submit/named.h"
#include "context/task/rank_hooks.h"
#include "scheduler/control/lifecycle.h"
#include "scheduler/control/report.h"
#include "scheduler/entry/lifetimes.h"
#include "scheduler/exec/writeback.h"
#include "scheduler/pool/active.h"

static NEVER_INLINE Failure *size_failure(const char *what, size_t size, size_t count,
                                          const gears_site *site) {
    size_t bytes;
    if (count > PTRDIFF_MAX)
        return failure_new(GEARS_MISUSE, site, "%s: the size overflows: the count is %td, or %zu unsigned",
                           what, (ptrdiff_t)count, count);
    if (__builtin_mul_overflow(size, count, &bytes) || bytes > PTRDIFF_MAX)
        return failure_new(GEARS_MISUSE, site, "%s: the size of %zu elements of %zu bytes overflows", what,
                           count, size);
    return failure_new(GEARS_NO_MEMORY, site, "%s: cannot allocate %zu elements of %zu bytes", what, count,
                       size);
}

ALWAYS_INLINE bool size_fits(size_t size, size_t count, size_t *bytes) {
    return !__builtin_mul_overflow(size, count, bytes) && *bytes <= PTRDIFF_MAX;
}

static NEVER_INLINE void *make(const gears_type *type, uintptr_t type_word, size_t count, int is_pending,
                               const gears_site *site, Notice notice) {
    Thread *thread = caller();
    size_t bytes;
    Failure *refusal = refusal_of_work(site);
    Data *data = !refusal && size_fits(type->size, count, &bytes)
                     ? data_new(&thread->local, type_word, bytes, type->alignment)
                     : NULL;
    if (UNLIKELY(!data)) {
        runtime_report(thread, refusal ? refusal : size_failure("new", type->size, count, site), notice);
        return NULL;
    }
    frame_adopt(&thread->local, data);
    if (is_pending) root_make_pending(&thread->local, data);
    return data->memory;
}

void *gears_make(const gears_type *type, size_t count, int is_pending, const gears_site *site) {
    Local *local = (Local *)this_thread;
    size_t bytes;
    if (UNLIKELY(!local || is_pending || __builtin_mul_overflow(type->size, count, &bytes) ||
                 !data_is_quick(local, bytes, type->alignment) || local->made_count == local->made_capacity ||
                 !local->frame->context.gear))
        return make(type, type_by_address(type), count, is_pending, site, NOTICE_UNSEEN);
    Data *data = data_small_new(local, type_by_address(type), bytes);
    frame_adopt_quickly(local, data);
    return (char *)data + DATA_SMALL_AT;
}

void *gears_new_at(size_t size, size_t alignment, gears_kind kind, size_t count, int is_pending,
                   const char *file, int line) {
    return make(&(gears_type){.size = size, .alignment = alignment, .kind = kind}, type_by_value(size, kind),
                count, is_pending, &(gears_site){file, line}, NOTICE_BY_RESULT);
}

static Failure *wrap(Local *local, const gears_type *type, void *memory, size_t count, const gears_site *site,
                     Data **data) {
    size_t bytes;
    if (!size_fits(type->size, count, &bytes)) return size_failure("gears_wrap", type->size, count, site);
    Failure *refusal = refusal_of_work(site);
    if (refusal) return refusal;
    if (!memory && count) return failure_new(GEARS_MISUSE, site, "gears_wrap: the pointer is null");
    const bool is_free =
        memory && !pool_data_cell_at(memory) && !data_at(memory) && address_map_reserve(memory, bytes);
    if (!is_free && bytes)
        return failure_new(
            GEARS_MISUSE, site,
            "gears_wrap: the memory is already part of a data gear; hand on a section of that, "
            "or release it and wait for its tasks first");
    const uintptr_t type_word = type_by_value(type->size, type->kind);
    *data =
        is_free ? data_over(local, type_word, memory, bytes, STORAGE_WRAP) : data_new(local, type_word, 0, 1);
    if (*data) return NULL;
    if (is_free) address_map_unreserve(memory, bytes);
    return failure_new(GEARS_NO_MEMORY, site, "gears_wrap: out of memory");
}

void *gears_wrap_at(const void *memory, size_t size, gears_kind kind, size_t count, const char *file,
                    int line) {
    Thread *thread = caller();
    Data *data = NULL;
    if (thread->local.plain) lifetimes_end_claims(thread, memory, size * count, &(gears_site){file, line});
    Failure *failure = wrap(&thread->local, &(gears_type){.size = size, .alignment = 1, .kind = kind},
                            (void *)memory, count, &(gears_site){file, line}, &data);
    if (!data) {
        runtime_report(thread, failure, NOTICE_BY_RESULT);
        return NULL;
    }
    frame_adopt(&thread->local, data);
    return data->memory;
}

/* Returns 0, or the status of the error that it has reported. */
static int find(Thread *thread, const char *function, const void *address, gears_site site, Notice notice,
                Resolved *resolved) {
    if (UNLIKELY(refusal_is_unsafe_child)) {
        runtime_report(thread, refusal_find(&site), notice);
        return GEARS_MISUSE;
    }
    const Fault fault = resolve_address(&thread->local, thread->local.frame, address, resolved);
    if (LIKELY(!fault)) return GEARS_OK;
    const gears_argument argument = {.address = address};
    runtime_report(thread, resolve_failure(fault, &site, function, &argument, resolved), notice);
    return GEARS_MISUSE;
}

size_t gears_bytes_at(const void *address, const char *file, int line) {
    Resolved resolved;
    return find(caller(), "gears_count", address, (gears_site){file, line}, NOTICE_UNSEEN, &resolved)
               ? 0
               : resolved.bytes;
}

/* The same, for a call after which the memory must outlast the caller's claim. */
static int find_lasting(Thread *thread, const char *function, const void *address, gears_site site,
                        Resolved *resolved) {
    if (find(thread, function, address, site, NOTICE_BY_RESULT, resolved)) return GEARS_MISUSE;
    if (!resolved->data || !data_is_plain(resolved->data)) return GEARS_OK;
    return runtime_report(
        thread,
        failure_new(GEARS_MISUSE, &site,
                    "%s: this is plain memory, which is only lent to the task; make it with new", function),
        NOTICE_BY_RESULT);
}

/* A hold is on a whole data gear, whichever section of it the address stands for. */
static int find_whole(Thread *thread, const char *function, const void *address, gears_site site,
                      Data **data) {
    Resolved resolved;
    if (find_lasting(thread, function, address, site, &resolved)) return GEARS_MISUSE;
    *data = resolved.data;
    if (!*data) {
        runtime_report(
            thread,
            failure_new(GEARS_MISUSE, &site, "%s: an empty section has no data gear to hold", function),
            NOTICE_BY_RESULT);
        return GEARS_MISUSE;
    }
    frame_claim_borrowed(&thread->local, thread->local.frame, *data);
    return GEARS_OK;
}

int gears_keep_at(const void *address, const char *file, int line) {
    Data *data = NULL;
    const int status = find_whole(caller(), "gears_keep", address, (gears_site){file, line}, &data);
    if (!status) root_keep(data);
    return status;
}

int gears_own_at(const void *owner, const void *address, const char *file, int line) {
    Thread *thread = caller();
    const gears_site site = {file, line};
    Data *owning = NULL, *data = NULL;
    int status = find_whole(thread, "the owner in gears_own", owner, site, &owning);
    if (!status) status = find_whole(thread, "gears_own", address, site, &data);
    if (!status && owning == data)
        status = runtime_report(thread,
                                failure_new(GEARS_MISUSE, &site, "gears_own: a data gear cannot own itself"),
                                NOTICE_BY_RESULT);
    Failure *refusal = status ? NULL : refusal_of_work(&site);
    if (refusal) status = runtime_report(thread, refusal, NOTICE_BY_RESULT);
    if (!status) root_own(owning, data);
    return status;
}

static bool release(Thread *thread, Data *data) {
    Local *local = &thread->local;
    const bool is_made = frame_has_made(local, local->frame, data);
    handed_on_note_release(local, data, is_made);
    if (!is_made) {
        if (data->keeps == 1 && data->bytes >= HELD_SMALLEST_BYTES) frame_count_held(local, data);
        return root_release(local, data);
    }
    frame_disown(local, data);
    frame_end_maker(local, data, NULL);
    return true;
}

/* To release a data gear is to say that the stored pointers to it do not hold it. */
static bool release_linked(Thread *thread, Data *data) {
    data_retain(data);
    const bool was_linked = links_forget(&thread->local, data), is_released = release(thread, data);
    root_end_hold(&thread->local, data);
    return was_linked || is_released;
}

int gears_release_at(const void *address, const char *file, int line) {
    Thread *thread = caller();
    const gears_site site = {file, line};
    Resolved resolved;
    if (find(thread, "gears_release", address, site, NOTICE_BY_RESULT, &resolved)) return GEARS_MISUSE;
    if (!resolved.data ||
        !(links_exist() && data_flags(resolved.data) & DATA_KEPT ? release_linked : release)(thread,
                                                                                             resolved.data))
        return runtime_report(thread,
                              failure_new(GEARS_MISUSE, &site,
                                          "gears_release: there is no hold to give up; the data gear was "
                                          "received here, and is not kept"),
                              NOTICE_BY_RESULT);
    const bool enters = thread->local.wraps_to_fetch && !thread->local.frame->outer && !thread->has_tasks;
    if (enters) failure_release(runtime_enter(thread, &thread->has_tasks));
    writeback_wraps(thread, thread->local.frame);
    active_drain(thread);
    if (enters && !thread->local.frame->children) runtime_leave(thread, &thread->has_tasks);
    return GEARS_OK;
}

static int put(const char *function, const char *key, const void *address, gears_site site,
               bool replaces_head) {
    Thread *thread = caller();
    Resolved resolved;
    if (find_lasting(thread, function, address, site, &resolved)) return GEARS_MISUSE;
    if (!key)
        return runtime_report(thread,
                              failure_new(GEARS_MISUSE, &site, "%s: the key is a null pointer", function),
                              NOTICE_BY_RESULT);
    const char *unfit = resolved.source && mode_reduces(resolved.source->mode) ? "a reduce parameter"
                        : resolved.pitch.row                                   ? "a block"
                                                                               : NULL;
    Failure *failure =
        unfit ? failure_new(GEARS_MISUSE, &site, "%s to \"%s\": %s cannot be put", function, key, unfit)
              : refusal_of_work(&site);
    /* A put may be all that a program's thread does, so it counts as a supplier only during the put. */
    const bool enters = !failure && !thread->is_internal && !thread->has_tasks;
    if (enters) failure = runtime_enter(thread, &thread->has_tasks);
    if (failure) return runtime_report(thread, failure, NOTICE_BY_RESULT);
    if (UNLIKELY(*key == KEY_RANK_MARK) && rank_hooks) {
        failure = rank_hooks->put(key, &resolved, replaces_head, site);
    } else {
        OBSERVE(put_here, (key, resolved.data));
        named_put(&thread->local, key, &resolved, replaces_head);
    }
    active_drain(thread);
    if (!failure) OBSERVE(put_end, (thread->local.frame, &resolved, key, &site));
    writeback_wraps(thread, thread->local.frame);
    if (enters && !thread->local.frame->children) runtime_leave(thread, &thread->has_tasks);
    return failure ? runtime_report(thread, failure, NOTICE_BY_RESULT) : GEARS_OK;
}

int gears_put_at(const char *key, const void *address, const char *file, int line) {
    return put("gears_put", key, address, (gears_site){file, line}, false);
}

int gears_update_at(const char *key, const void *address, const char *file, int line) {
    return put("gears_update", key, address, (gears_site){file, line}, true);
}
