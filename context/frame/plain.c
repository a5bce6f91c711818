#include "context/frame/plain.h"

#include "base/containers/list.h"
#include "context/frame/handed_on.h"

_Thread_local size_t gears_plain_claims;

static Plain *plain_new(Local *local) {
    Data *data = data_record_new(local, type_by_value(1, GEARS_KIND_UNKNOWN),
                                 PLAIN_ADDRESSES.end - PLAIN_ADDRESSES.first, POOL_FIRST_DATA + 1);
    data->memory = (char *)PLAIN_ADDRESSES.first;
    data->storage = STORAGE_PLAIN;
    atomic_store_explicit(&data->made_index, UINT32_MAX, memory_order_relaxed);
    data_set_private_to(data, NULL);
    Plain *plain = POOL_NEW(&local->pools, Plain);
    *plain = (Plain){.outer = local->plain, .frame = local->frame, .data = data};
    return local->plain = plain;
}

PlainExtent *plain_find(const Plain *plain, Interval addresses) {
    return (PlainExtent *)treap_find(plain->extents, addresses.first, addresses.end);
}

static PlainExtent *extent_new(Local *local, Plain *plain, Interval addresses) {
    PlainExtent *extent = POOL_NEW(&local->pools, PlainExtent);
    *extent = (PlainExtent){.node = treap_node(addresses.first, addresses.end)};
    treap_insert(&plain->extents, &extent->node, NULL, NULL);
    return extent;
}

static void extent_free(Local *local, Plain *plain, PlainExtent *extent) {
    treap_remove(&plain->extents, &extent->node);
    if (extent->link) LIST_LEAVE(extent);
    POOL_FREE(&local->pools, extent);
}

/* Extents that adjoin may be parts of one array, unless one is a local. */
static PlainExtent *find_joined(const Plain *plain, Interval addresses, bool is_local) {
    PlainExtent *found = plain_find(plain, addresses);
    const uintptr_t neighbours[] = {addresses.first - 1, addresses.end};
    for (int side = 0; !found && !is_local && side < 2; side++) {
        found = plain_find(plain, (Interval){neighbours[side], neighbours[side] + 1});
        if (found && !found->link) found = NULL;
    }
    return found;
}

Data *plain_extend(Local *local, Interval addresses, bool is_local, const gears_site *site) {
    Plain *plain = plain_of(local) ? local->plain : plain_new(local);
    PlainExtent *extent = plain_find(plain, addresses);
    if (!extent || addresses.first < extent->node.start || addresses.end > extent->node.end) {
        while ((extent = find_joined(plain, addresses, is_local))) {
            addresses.first = smaller(addresses.first, extent->node.start);
            addresses.end = larger(addresses.end, extent->node.end);
            extent_free(local, plain, extent);
        }
        extent = extent_new(local, plain, addresses);
        handed_on_note_addresses(local, addresses);
    }
    if (site) extent->site = *site;
    extent->claimed_at = ++gears_plain_claims;
    if (is_local) return plain->data;
    if (extent->link) LIST_LEAVE(extent);
    LIST_PUSH(&plain->latest, extent);
    return plain->data;
}

static void keep_part(Local *local, Plain *plain, PlainExtent *old, Interval part) {
    if (part.first >= part.end) return;
    PlainExtent *extent = extent_new(local, plain, part);
    extent->claimed_at = old->claimed_at;
    extent->site = old->site;
    if (old->link) LIST_PUSH(&old->next, extent);
}

void plain_remove(Local *local, PlainExtent *extent, Interval addresses) {
    Plain *plain = local->plain;
    treap_remove(&plain->extents, &extent->node);
    keep_part(local, plain, extent, (Interval){extent->node.start, addresses.first});
    keep_part(local, plain, extent, (Interval){addresses.end, extent->node.end});
    if (extent->link) LIST_LEAVE(extent);
    POOL_FREE(&local->pools, extent);
    if (plain->extents) return;
    local->plain = plain->outer;
    root_end_hold(local, plain->data);
    POOL_FREE(&local->pools, plain);
}

bool plain_is_settled(Local *local) {
    const Plain *plain = plain_of(local);
    return !plain ||
           (root_is_quiet(local, plain->data, false) && !(data_flags(plain->data) & DATA_IRREGULAR));
}
