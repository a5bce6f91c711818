#include "debug/check/arming.h"

#include "base/containers/list.h"
#include "base/hash.h"
#include "context/task/rank_hooks.h"
#include "debug/check/finding.h"
#include "device/device.h"

static CheckedData *armed_list;

/* ---- Pages and hashes ---- */

/* The unused rest of the last page counts as part of the data gear. */
static Pages pages_filled_by(const CheckedData *checked, Span span) {
    const uintptr_t first = (uintptr_t)checked->data->memory + span.offset, end = first + span.bytes;
    const bool is_last = span.offset + span.bytes == checked->data->bytes;
    return pages_common(pages_within(first, is_last ? page_up(end) : end), checked->pages);
}

static void protect_set(const CheckedData *checked, const RangeSet *set, Span rest, int protection) {
    for (Span part; range_set_next_part(set, &rest, &part);)
        pages_protect(pages_filled_by(checked, part), protection);
}

/* Protects the wholly banned pages that have any of these bytes. */
static void protect(const Guard *guard, Span span) {
    const size_t first = span.offset - smaller(span.offset, page_bytes());
    const Span wider = {first, smaller(span.offset + span.bytes + page_bytes(), guard->checked->data->bytes) -
                                   first};
    protect_set(guard->checked, &guard->no_write, wider, PROT_READ);
    protect_set(guard->checked, &guard->no_touch, wider, PROT_NONE);
}

/* Of the banned bytes that are in no such page. */
static uint64_t hash_of(const Guard *guard) {
    const Data *data = guard->checked->data;
    uint64_t hash = HASH_START;
    for (Span rest = {0, data->bytes}, part; range_set_next_part(&guard->no_write, &rest, &part);) {
        const uintptr_t first = (uintptr_t)data->memory + part.offset, end = first + part.bytes;
        Pages filled = pages_filled_by(guard->checked, part);
        if (filled.first >= filled.end) filled = (Pages){end, end};
        hash = hash_bytes(hash, (const void *)first, filled.first - first);
        if (filled.end < end) hash = hash_bytes(hash, (const void *)filled.end, end - filled.end);
    }
    return hash;
}

/* ---- Arming ---- */

void arming_request(Guard *guard) {
    if (!guard->pending_link) LIST_PUSH_BY(&guard->body->pending, guard, next_pending, pending_link);
}

void arming_cancel_request(Guard *guard) {
    if (guard->pending_link) LIST_LEAVE_BY(guard, next_pending, pending_link);
}

/* Data with a copy on a device is not hashed, since the device may write it back at any time. */
static void take_hash(Guard *guard) {
    guard->is_hashed = !(data_flags(guard->checked->data) & DATA_HAS_COPIES);
    if (guard->is_hashed) guard->hash = hash_of(guard);
}

void arming_verify(const Guard *guard) {
    if (guard_is_armed(guard) && guard->is_hashed && hash_of(guard) != guard->hash) finding_changed(guard);
}

void arming_disarm(CheckedData *checked) {
    Guard *guard = checked->armed;
    if (!guard) return;
    pages_protect(checked->pages, PROT_READ | PROT_WRITE);
    arming_verify(guard);
    checked->armed = NULL;
    LIST_LEAVE_BY(checked, next_armed, armed_link);
    arming_request(guard);
}

static bool has_it_alone(const Guard *guard) {
    for (const Guard *other = guard->checked->guards; other; other = other->next_on_data)
        if (other != guard && other->is_parameter && !other->body->is_paused) return false;
    return device_is_quiet() && !(rank_hooks && rank_hooks->is_transferring());
}

static void try_to_arm(Guard *guard) {
    CheckedData *checked = guard->checked;
    if (!has_it_alone(guard)) return;
    arming_disarm(checked);
    take_hash(guard);
    protect(guard, (Span){0, checked->data->bytes});
    arming_cancel_request(guard);
    checked->armed = guard;
    LIST_PUSH_BY(&armed_list, checked, next_armed, armed_link);
}

Guard *arming_guard_at(uintptr_t address) {
    const CheckedData *checked = armed_list;
    while (checked && !pages_have(checked->pages, address)) checked = checked->next_armed;
    return checked ? checked->armed : NULL;
}

void arming_extend(Guard *guard, Span span) {
    if (!guard_is_armed(guard)) {
        arming_request(guard);
        return;
    }
    take_hash(guard);
    protect(guard, span);
}

/* While the body was paused, another may have armed a guard on a data gear that both use. */
static void disarm_others(const CheckedBody *body) {
    for (const Guard *guard = body->oldest; guard && guard->is_parameter; guard = guard->newer)
        if (guard->checked->armed != guard) arming_disarm(guard->checked);
    for (const Guard *guard = body->pending; guard; guard = guard->next_pending)
        arming_disarm(guard->checked);
}

void arming_resume(CheckedBody *body) {
    disarm_others(body);
    for (Guard *guard = body->pending, *next; guard && device_is_quiet(); guard = next) {
        next = guard->next_pending;
        try_to_arm(guard);
    }
}

void arming_rearm_others(const CheckedData *checked) {
    for (Guard *guard = checked->guards; guard; guard = guard->next_on_data)
        if (guard->pending_link && !guard->body->is_paused) try_to_arm(guard);
}
