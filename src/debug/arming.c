#include "debug/arming.h"

#include "base/list.h"
#include "context/rank_hooks.h"
#include "debug/bans.h"
#include "debug/finding.h"
#include "device/device.h"

static Watch *armed_watches;

void arming_make_stale(Guard *guard) {
    if (!guard->stale_link) LIST_PUSH_BY(&guard->body->stale, guard, next_stale, stale_link);
}

void arming_make_fresh(Guard *guard) {
    if (guard->stale_link) LIST_LEAVE_BY(guard, next_stale, stale_link);
}

/* A device may write its copy back at any time, to make room or because a wrap has been released. */
static void take_hash(Guard *guard) {
    guard->is_hashed = !(data_flags(guard->watch->data) & DATA_HAS_COPIES);
    if (guard->is_hashed) guard->hash = bans_hash(guard);
}

void arming_verify(const Guard *guard) {
    if (guard_is_armed(guard) && guard->is_hashed && bans_hash(guard) != guard->hash) finding_changed(guard);
}

void arming_disarm(Watch *watch) {
    Guard *guard = watch->armed;
    if (!guard) return;
    pages_protect(watch->pages, PROT_READ | PROT_WRITE);
    arming_verify(guard);
    watch->armed = NULL;
    LIST_LEAVE_BY(watch, next_armed, armed_link);
    arming_make_stale(guard);
}

static bool has_it_alone(const Guard *guard) {
    for (const Guard *other = guard->watch->guards; other; other = other->next_on_data)
        if (other != guard && other->is_parameter && !other->body->is_paused) return false;
    return device_is_quiet() && !(rank_hooks && rank_hooks->is_transferring());
}

static void try_to_arm(Guard *guard) {
    Watch *watch = guard->watch;
    if (!has_it_alone(guard)) return;
    arming_disarm(watch);
    take_hash(guard);
    bans_protect(guard, watch->pages);
    arming_make_fresh(guard);
    watch->armed = guard;
    LIST_PUSH_BY(&armed_watches, watch, next_armed, armed_link);
}

Guard *arming_guard_at(uintptr_t address) {
    const Watch *watch = armed_watches;
    while (watch && !pages_have(watch->pages, address)) watch = watch->next_armed;
    return watch ? watch->armed : NULL;
}

void arming_extend(Guard *guard, Span span) {
    if (!guard_is_armed(guard)) {
        arming_make_stale(guard);
        return;
    }
    take_hash(guard);
    bans_protect(guard, bans_pages_around(guard->watch, span));
}

/* While it was paused, a body that runs beside it may have armed what the two share. */
static void disarm_others(const Body *body) {
    for (const Guard *guard = body->oldest; guard && guard->is_parameter; guard = guard->newer)
        if (guard->watch->armed != guard) arming_disarm(guard->watch);
    for (const Guard *guard = body->stale; guard; guard = guard->next_stale) arming_disarm(guard->watch);
}

void arming_resume(Body *body) {
    disarm_others(body);
    for (Guard *guard = body->stale, *next; guard && device_is_quiet(); guard = next) {
        next = guard->next_stale;
        try_to_arm(guard);
    }
}

void arming_hand_back(const Watch *watch) {
    for (Guard *guard = watch->guards; guard; guard = guard->next_on_data)
        if (guard->stale_link && !guard->body->is_paused) try_to_arm(guard);
}
