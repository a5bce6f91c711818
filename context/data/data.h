/* Data gears: their records, their memory, and finding one from its address.
 *
 * A data gear is reference-counted by `holds`. The gear that made it has one hold, and all gears_keep calls
 * together have one. Each is dropped only after the claims made under it have been released, so claims need
 * no count. Outside a gear, the maker's hold is a keep. */
#ifndef GEARS_DATA_H
#define GEARS_DATA_H

#include "base/containers/range_set.h"
#include "context/deps/scope.h"
#include "context/task/failure.h"

enum {
    DATA_KEPT = 1,        /* gears that never received it may claim it; never cleared */
    DATA_SHARED = 2,      /* a thread other than its maker's may have claimed it */
    DATA_PENDING = 4,     /* `gate` may be set */
    DATA_POISONED = 8,    /* a failed task should have written some of it */
    DATA_HAS_COPIES = 16, /* it has device copies, so the host's may be stale */
    DATA_LOCKED = 32,     /* the lock of its root scope; see root.h */
    DATA_IRREGULAR = DATA_POISONED | DATA_HAS_COPIES
};

typedef enum Storage {
    STORAGE_CELL,
    STORAGE_HEAP,
    STORAGE_WRAP,
    STORAGE_MAPPED,
    STORAGE_PAGES,
    STORAGE_RECEIVED,
    STORAGE_PLAIN /* see plain.h */
} Storage;

/* The header of the checker's record of a data gear. */
typedef struct Attachment {
    void (*destroy)(struct Attachment *attachment);
} Attachment;

/* The fields that few data gears need. */
typedef struct DataExtra {
    _Atomic(Copies *) copies;
    _Atomic(uintptr_t) id;
    _Atomic(Attachment *) watch;
    RangeSet poisoned;
    RangeSet poisoned_for_reducers; /* the part of `poisoned` that does not come from reducers */
    Failure *poison;
    bool has_later_poison; /* of another failure, which came before `poison` was handled */
    Data *next_poisoned, **poisoned_link;
    SpinLock owned_lock;
    Data **owned;
    size_t owned_count;
    _Atomic(struct PlacementState *) placed_by; /* if GEARS_ANY last had it written on the device */
} DataExtra;

/* Making a claim writes the first cache line, so a small value is stored in the second. */
struct Data {
    Local *maker;
    size_t bytes;
    char *memory; /* NULL once freed */
    Scope root;
    /* The frame that made it, while it has no flags and no claims and so can be borrowed. Otherwise NULL. */
    _Atomic(const Frame *) private_to;
    _Atomic(uint32_t) made_index; /* in the maker's list, while the maker's gear runs */
    _Atomic(uint8_t) flags;
    uint8_t storage, size_class;
    bool is_handed_on; /* the root scope may not be empty; unless it is kept, only the maker reads this */

    _Atomic(uint32_t) holds, keeps;
    uintptr_t type;           /* see data_type */
    _Atomic(char *) attached; /* its DataExtra; or 2 * id + 1, if the id is all that it needs */
    union {
        _Atomic(Event *) gate; /* has a count for the first task to write all of a pending data gear */
        Data *next_to_free;
        _Atomic(uintptr_t) taken_from; /* see data_note_take */
    };
    /* Only if the memory is not in the slab cell. */
    void *allocation;
    Data *next_in_bucket;
};

enum { DATA_SMALL_BYTES = 32, DATA_SMALL_AT = 96, DATA_SMALL_CELL = 128 };

/* A type with static storage is recorded by address, and any other by its size and kind. */
ALWAYS_INLINE uintptr_t type_by_address(const gears_type *type) { return (uintptr_t)type; }
ALWAYS_INLINE uintptr_t type_by_value(size_t size, gears_kind kind) {
    return size << 4 | (uintptr_t)kind << 1 | 1;
}
gears_type data_type(const Data *data);

ALWAYS_INLINE bool data_is_private_to(const Data *data, const Frame *frame) {
    return atomic_load_explicit(&data->private_to, memory_order_relaxed) == frame;
}

ALWAYS_INLINE void data_set_private_to(Data *data, const Frame *frame) {
    atomic_store_explicit(&data->private_to, frame, memory_order_relaxed);
}

/* How many data gears are DATA_IRREGULAR. While none is, a gear starts without reading their records. */
extern HIDDEN atomic_size_t data_irregular_count;

ALWAYS_INLINE uint32_t data_flags(const Data *data) {
    return atomic_load_explicit(&data->flags, memory_order_acquire);
}

ALWAYS_INLINE bool data_any_irregular(void) {
    return atomic_load_explicit(&data_irregular_count, memory_order_acquire);
}

/* Lets a stall report guess that a data gear will be put back to the key that it was taken from. A key's mark
 * is odd, unlike the pointers in the same union. */
ALWAYS_INLINE void data_note_take(Data *data, uintptr_t mark) {
    if (!(data_flags(data) & DATA_PENDING))
        atomic_store_explicit(&data->taken_from, mark, memory_order_relaxed);
}

/* The mark, or 0. */
ALWAYS_INLINE uintptr_t data_taken_from(const Data *data) {
    return data->taken_from & 1 ? data->taken_from : 0;
}

void data_set_irregular(Data *data, uint32_t flag, bool is_set);

ALWAYS_INLINE Data *data_record_new(Local *local, uintptr_t type, size_t bytes, unsigned size_class) {
    Data *data = pool_take(&local->pools, size_class);
    data->maker = local;
    data->bytes = bytes;
    data->root = (Scope){0};
    atomic_store_explicit(&data->flags, 0, memory_order_relaxed);
    data->storage = STORAGE_CELL;
    data->size_class = (uint8_t)size_class;
    data->is_handed_on = false;
    atomic_init(&data->holds, 1);
    atomic_init(&data->keeps, 0);
    data->type = type;
    atomic_init(&data->attached, NULL);
    return data;
}

/* Whether data_small_new, which makes no function call, may be used. */
ALWAYS_INLINE bool data_is_quick(const Local *local, size_t bytes, size_t alignment) {
    return bytes <= DATA_SMALL_BYTES && alignment <= DATA_SMALL_BYTES &&
           local->pools.lists[POOL_FIRST_DATA].head;
}

ALWAYS_INLINE Data *data_small_new(Local *local, uintptr_t type, size_t bytes) {
    Data *data = data_record_new(local, type, bytes, POOL_FIRST_DATA);
    data->memory = __builtin_memset((char *)data + DATA_SMALL_AT, 0, DATA_SMALL_BYTES);
    return data;
}

/* These return NULL if memory runs out. The maker has the one hold, and gives it to frame_adopt. */
Data *data_new(Local *local, uintptr_t type, size_t bytes, size_t alignment);
Data *data_over(Local *local, uintptr_t type, void *memory, size_t bytes, Storage storage);

/* A page allocator for the checker. Once it is set, each data gear gets zero-filled pages of its own, while
 * `take` has any. `retire` gets them back, and is also called for each mapped file once it is unmapped. */
typedef struct DataPages {
    void *(*take)(size_t bytes, size_t alignment);
    void (*retire)(const Data *data);
} DataPages;
void data_use_pages(const DataPages *pages);

ALWAYS_INLINE bool is_lone_id(const char *attached) { return (uintptr_t)attached & 1; }

/* The first makes one if there is none, and the second returns NULL. */
DataExtra *data_extra(Data *data);
ALWAYS_INLINE DataExtra *data_find_extra(const Data *data) {
    char *attached = data->attached;
    return is_lone_id(attached) ? NULL : (void *)attached;
}

/* A number by which the trace knows it, or 0. */
ALWAYS_INLINE uintptr_t data_id(const Data *data) {
    char *attached = data->attached;
    if (is_lone_id(attached)) return (uintptr_t)attached / 2;
    return attached ? ((DataExtra *)(void *)attached)->id : 0;
}

/* Only the first id is kept. */
void data_set_id(Data *data, uintptr_t id);

/* Finds the data gear that starts exactly here. */
Data *data_at(const void *address);

/* As data_at, with a cache: the slab of small cells that this thread last looked in, and the last data gear
 * that it found elsewhere, if that is still private to the running gear. */
Data *data_far(Local *local, const void *address);

ALWAYS_INLINE bool data_is_near(const Local *local, const void *address) {
    const uintptr_t offset = (uintptr_t)address - local->near_first;
    return offset < local->near_bytes && offset % DATA_SMALL_CELL == 0;
}

/* What that cache offers: NULL, or a record that may be free or another's. */
ALWAYS_INLINE Data *data_guess(const Local *local, const void *address) {
    return LIKELY(data_is_near(local, address)) ? (Data *)((const char *)address - DATA_SMALL_AT)
                                                : local->last_far;
}

ALWAYS_INLINE Data *data_near(Local *local, const void *address) {
    const bool is_near = data_is_near(local, address);
    Data *data = data_guess(local, address);
    /* Only a record that is private to this thread is sure not to be changing. */
    const bool is_found =
        data && (is_near || data_is_private_to(data, local->frame)) && data->memory == address;
    return LIKELY(is_found) ? data : data_far(local, address);
}

/* The caller has a hold. */
ALWAYS_INLINE void data_retain(Data *data) {
    atomic_fetch_add_explicit(&data->holds, 1, memory_order_relaxed);
}
bool data_try_retain(Data *data);
/* The last drop frees it, or leaves it in local->wraps_to_fetch for the scheduler to write back and free. */
void data_drop(Local *local, Data *data);
void data_free(Local *local, Data *data);

/* For a data gear that no other thread has seen, that has no flag set, and whose root scope is empty. */
ALWAYS_INLINE bool data_try_free_quickly(Local *local, Data *data) {
    if (UNLIKELY(data->storage != STORAGE_CELL ||
                 atomic_load_explicit(&data->attached, memory_order_relaxed)))
        return false;
    data->memory = NULL;
    data_set_private_to(data, NULL);
    /* With a constant class the list's address does not wait for a load. */
    if (LIKELY(data->size_class == POOL_FIRST_DATA))
        pool_give(&local->pools, POOL_FIRST_DATA, data);
    else
        pool_give(&local->pools, data->size_class, data);
    return true;
}

/* Once there are links (see links.h), this is called on memory that is being freed and may have some in it.
 */
typedef void DataEnd(Local *local, const void *memory, size_t bytes);
extern HIDDEN _Atomic(DataEnd *) data_end_links;

size_t data_live_count(void);

#endif
