#include "debug/check/traps.h"

#include "base/numbers.h"
#include "base/tools.h"
#include "debug/check/arming.h"
#include "debug/check/finding.h"
#include "debug/check/overlays.h"
#include "debug/check/quarantine.h"
#include "debug/check/watchpoints.h"
#include "debug/system/signals.h"
#include "debug/system/source_lines.h"
#include "debug/system/stepping.h"

#include <errno.h>

enum { LIBRARY_READS_AHEAD = 256, MOST_RETRIES = 64 };

static struct sigaction earlier_fault, earlier_trap, earlier_call;

static bool may_be_overshoot(const Guard *guard, size_t offset, const void *state) {
    const size_t first = offset > LIBRARY_READS_AHEAD ? offset - LIBRARY_READS_AHEAD : 0;
    const size_t end = offset + LIBRARY_READS_AHEAD, bytes = guard->checked->data->bytes;
    return stepping_may_overshoot(state) &&
           !range_set_covers(&guard->no_touch, first, smaller(end, bytes) - first);
}

static void check_byte(const Guard *guard, size_t offset, const void *state) {
    const bool is_hidden = range_set_intersects(&guard->no_touch, offset, 1);
    const FaultAccess access = stepping_access(state);
    if (access != ACCESS_READ && range_set_intersects(&guard->no_write, offset, 1))
        finding_handed_on(guard, offset, is_hidden ? access : ACCESS_WRITE);
    if (access != ACCESS_READ) return;
    if (is_hidden && !may_be_overshoot(guard, offset, state)) finding_handed_on(guard, offset, access);
    if (is_hidden || stepping_is_in_c_library(state)) return;
    if (overlays_read_unwritten(guard, offset)) finding_indeterminate(guard, offset);
}

/* An access that began in the page before faults on the first byte of this one, and its end is not known. */
static void check_access(const Guard *guard, uintptr_t address, bool is_overlaid, const void *state) {
    const uintptr_t room = page_up(address) - address,
                    width = is_overlaid && room ? stepping_width(state) : 1;
    for (uintptr_t at = 0; !at || (at < width && at < room); at++)
        check_byte(guard, address + at - (uintptr_t)guard->checked->data->memory, state);
}

/* Gives whether the fault was the checker's doing. */
static bool handle_fault(uintptr_t address, void *state) {
    const FreedData *freed = NULL;
    const Guard *guard = arming_guard_at(address);
    if (!guard && (freed = quarantine_find(address))) finding_freed(freed, address, stepping_access(state));
    if (!guard) return false;
    const bool is_own = guard->body == body_current && !guard->body->is_paused;
    const bool is_overlaid = is_own && overlays_lift_at(body_current, address);
    if (is_overlaid) stepping_set(state, true);
    if (is_own) check_access(guard, address, is_overlaid, state);
    if (!is_overlaid) arming_disarm(guard->checked);
    return true;
}

/* Another thread may have opened the page meanwhile, so the access is tried again before it counts as a
 * crash. */
static void on_fault(int number, siginfo_t *info, void *state) {
    static _Thread_local unsigned retries FIXED_TLS;
    const int error = errno;
    const bool is_protected = info->si_code == SEGV_ACCERR;
    records_lock();
    const bool is_internal = is_protected && handle_fault((uintptr_t)info->si_addr, state);
    records_unlock();
    errno = error;
    retries = is_internal ? 0 : retries + 1;
    if (is_internal || (is_protected && retries < MOST_RETRIES)) return;
    retries = 0;
    signals_pass_on(&earlier_fault, number, info, state);
}

static bool is_in_body(void) { return body_current && !body_current->is_paused; }

static void end_step(void *state) {
    stepping_set(state, false);
    if (is_in_body()) overlays_reapply(body_current);
}

/* The watchpoints are cleared even after an allowed access, since it is likely to repeat and each costs a
 * signal. */
static void check_watched(uintptr_t address, const void *state) {
    const Guard *guard = is_in_body() ? watchpoints_guard_at(body_current, address) : NULL;
    watchpoints_clear();
    if (!guard || stepping_may_overshoot(state)) return;
    overlays_lift_all(body_current);
    finding_watched(guard);
}

static void on_trap(int number, siginfo_t *info, void *state) {
    const bool is_watched = watchpoints_have_raised(info);
    if (!is_watched && !stepping_is_on()) {
        signals_pass_on(&earlier_trap, number, info, state);
        return;
    }
    if (records_are_locked_here()) return; /* the checker's own hashing hit a watchpoint */
    const int error = errno;
    records_lock();
    if (is_watched)
        check_watched((uintptr_t)info->si_addr, state);
    else
        end_step(state);
    records_unlock();
    errno = error;
}

static void on_system_call(int number, siginfo_t *info, void *state) {
    if (!stepping_is_caught_call(info)) {
        signals_pass_on(&earlier_call, number, info, state);
        return;
    }
    const int error = errno;
    records_lock();
    overlays_lift_all(body_current);
    stepping_repeat_call(state);
    records_unlock();
    errno = error;
}

void traps_take_signals(void) {
    signals_take(SIGSEGV, on_fault, &earlier_fault);
    if (!stepping_is_possible()) return;
    signals_take(SIGTRAP, on_trap, &earlier_trap);
    signals_take(SIGSYS, on_system_call, &earlier_call);
    signals_unblock_in_handlers();
}

void traps_install(void) {
    source_lines_prepare();
    traps_take_signals();
    if (!tools_are_watching()) stepping_enable();
}
