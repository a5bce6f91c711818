#include "debug/check/records.h"

#include "debug/system/stepping.h"

_Thread_local CheckedBody *body_current;

static SpinLock lock;
static _Thread_local volatile bool is_locked_here FIXED_TLS;

static bool has_applied_overlay(const CheckedBody *body) {
    for (unsigned index = 0; body && index < body->overlay_count; index++)
        if (body->overlays[index].is_applied) return true;
    return false;
}

/* The checker's own system calls are not trapped. */
void records_lock(void) {
    stepping_catch_system_calls(false);
    is_locked_here = true;
    spin_lock(&lock);
}

void records_unlock(void) {
    const bool has_overlays = has_applied_overlay(body_current);
    spin_unlock(&lock);
    is_locked_here = false;
    stepping_catch_system_calls(has_overlays);
}

bool records_are_locked_here(void) { return is_locked_here; }

bool guard_is_shared(const Guard *guard) {
    for (const Guard *other = guard->checked->guards; other; other = other->next_on_data)
        if (other != guard && !other->body->is_paused) return true;
    return false;
}
