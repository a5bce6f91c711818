#include "debug/check/overlays.h"

#include "debug/check/bans.h"
#include "debug/system/stepping.h"

#include <string.h>

/* A step takes some microseconds, so after STEPS_A_RUN in all each body gets only a few. */
enum { MANY_STEPS = 4096, FEW_STEPS = 4, STEPS_A_RUN = 100000 };

static size_t steps_taken;

void overlays_add(Guard *guard, Pages pages, bool is_for_unwritten) {
    CheckedBody *body = guard->body;
    if (pages.first >= pages.end) return;
    for (const Overlay *old = body->overlays; old < body->overlays + body->overlay_count; old++)
        if (old->guard == guard && old->pages.first == pages.first &&
            old->is_for_unwritten == is_for_unwritten)
            return;
    if (body->overlay_count == MOST_OVERLAYS)
        memmove(body->overlays, body->overlays + 1, --body->overlay_count * sizeof(Overlay));
    body->overlays[body->overlay_count++] = (Overlay){guard, pages, is_for_unwritten, false};
}

void overlays_forget(Guard *guard) {
    CheckedBody *body = guard->body;
    unsigned kept = 0;
    for (unsigned index = 0; index < body->overlay_count; index++)
        if (body->overlays[index].guard != guard) body->overlays[kept++] = body->overlays[index];
    body->overlay_count = kept;
}

static bool is_partly_in(const RangeSet *set, Span span) {
    return range_set_intersects(set, span.offset, span.bytes) &&
           !range_set_covers(set, span.offset, span.bytes);
}

static void apply(Overlay *overlay) {
    const Guard *guard = overlay->guard;
    const Span span = bans_span_in(guard->checked, overlay->pages);
    const bool hides = overlay->is_for_unwritten || is_partly_in(&guard->no_touch, span);
    /* Another thread's system calls would fail on it. */
    overlay->is_applied = guard_is_armed(overlay->guard) && !guard_is_shared(guard) &&
                          (hides || is_partly_in(&guard->no_write, span));
    if (overlay->is_applied) pages_protect(overlay->pages, hides ? PROT_NONE : PROT_READ);
}

static void apply_all(CheckedBody *body) {
    if (!body->overlay_count || !stepping_prepare()) return;
    for (Overlay *overlay = body->overlays; overlay < body->overlays + body->overlay_count; overlay++)
        if (!overlay->is_applied) apply(overlay);
}

void overlays_begin(CheckedBody *body) {
    body->steps_left = steps_taken < STEPS_A_RUN ? MANY_STEPS : FEW_STEPS;
    apply_all(body);
}

void overlays_reapply(CheckedBody *body) {
    steps_taken++;
    if (body->steps_left && --body->steps_left)
        apply_all(body);
    else
        overlays_lift_all(body);
}

static void lift(Overlay *overlay) {
    if (overlay->is_applied && guard_is_armed(overlay->guard)) {
        pages_protect(overlay->pages, PROT_READ | PROT_WRITE);
        bans_protect(overlay->guard, overlay->pages);
    }
    overlay->is_applied = false;
}

void overlays_lift_all(CheckedBody *body) {
    for (Overlay *overlay = body->overlays; overlay < body->overlays + body->overlay_count; overlay++)
        lift(overlay);
}

bool overlays_lift_at(CheckedBody *body, uintptr_t address) {
    bool has_lifted = false;
    for (Overlay *overlay = body->overlays; overlay < body->overlays + body->overlay_count; overlay++) {
        if (!overlay->is_applied || !pages_have(overlay->pages, address)) continue;
        lift(overlay);
        has_lifted = true;
    }
    return has_lifted;
}

bool overlays_read_unwritten(const Guard *guard, size_t offset) {
    const CheckedData *checked = guard->checked;
    const Span span = checked->unwritten.span;
    if (offset - span.offset >= span.bytes || range_set_intersects(&guard->no_touch, span.offset, span.bytes))
        return false;
    overlays_lift_all(guard->body);
    return unwritten_has(&checked->unwritten, checked->data, offset);
}
