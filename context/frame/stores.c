#include "context/frame/stores.h"

#include "base/memory.h"

#include <string.h>

enum { MOST_SEARCHED = 64 };

static bool points_into(const char *pointer, const char *memory, size_t bytes) {
    return (uintptr_t)pointer - (uintptr_t)memory < bytes;
}

static bool is_made_on_this_thread(const Local *local, const Data *data) {
    const uint32_t index = atomic_load_explicit(&data->made_index, memory_order_relaxed);
    return index < local->made_count && local->made[index] == data;
}

/* The data gear that a pointer points into, if the running gear, or one suspended under it, holds that. */
static Data *find_held(const Local *local, const char *pointer) {
    Data *cell = pool_data_cell_at(pointer), *data = cell ? cell : data_at(pointer);
    if (data && is_made_on_this_thread(local, data)) return data;
    for (const Frame *frame = local->frame; frame; frame = frame->outer)
        for (const Hold *hold = frame->holds; hold && hold < frame->holds + frame->hold_count; hold++)
            if (hold->data && !data_is_plain(hold->data) &&
                points_into(pointer, hold->data->memory, hold->data->bytes))
                return hold->data;
    for (uint32_t back = 1; !data && back <= local->made_count && back <= MOST_SEARCHED; back++) {
        Data *made = local->made[local->made_count - back];
        if (points_into(pointer, made->memory, made->bytes)) return made;
    }
    return NULL;
}

void stores_link(Local *local, const void *memory, size_t bytes) {
    for (const char *slot = memory; bytes >= sizeof(void *);
         slot += sizeof(void *), bytes -= sizeof(void *)) {
        const char *pointer;
        memcpy(&pointer, slot, sizeof pointer);
        if (!pointer) continue;
        Data *data = find_held(local, pointer);
        if (data && data->storage == STORAGE_WRAP) continue;
        for (Frame *frame = local->frame; data && !(data_flags(data) & DATA_KEPT) && frame;
             frame = frame->outer)
            frame_claim_borrowed(local, frame, data);
        links_add(local, (uintptr_t)slot, (uintptr_t)pointer, data);
    }
}

bool stores_link_values(Local *local, const gears_lease *leases, const void *values) {
    bool has_links = false;
    for (const gears_lease *lease = leases; lease && lease->flags; lease++) {
        if (!(lease->flags & GEARS_LEASE_LINK)) continue;
        stores_link(local, (const char *)values + lease->offset, lease->span);
        has_links = true;
    }
    return has_links;
}

/* A slot that ends with the running gear: a data gear of its own. A thread's never ends. */
static uintptr_t slot_of_frame(Local *local) {
    static const gears_type type = {sizeof(void *), sizeof(void *), GEARS_KIND_OTHER, NULL, 1};
    if (!local->frame->context.gear) return (uintptr_t)local;
    const uint32_t at = local->retired_at;
    if (at >= local->frame->first_made && at < local->made_count &&
        local->made[at]->type == type_by_address(&type))
        return (uintptr_t)local->made[at]->memory;
    Data *data = data_new(local, type_by_address(&type), type.size, type.alignment);
    if (!data) memory_exhausted();
    local->retired_at = local->made_count;
    frame_adopt(local, data);
    data_extra(data);
    return (uintptr_t)data->memory;
}

void stores_retire(Local *local, TreapNode *cut) {
    if (cut) links_move(local, cut, slot_of_frame(local));
}
