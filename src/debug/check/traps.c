#include "debug/check/traps.h"

#include "debug/check/arming.h"
#include "debug/check/finding.h"

#include <errno.h>

enum { MOST_RETRIES = 64 };

static struct sigaction earlier_fault;

/* Gives whether the fault was the checker's doing. */
static bool handle_fault(uintptr_t address, FaultAccess access) {
    const Guard *guard = arming_guard_at(address);
    const FreedData *freed = guard ? NULL : quarantine_find(address);
    if (freed) finding_freed(freed, address, access);
    if (!guard) return false;
    const size_t offset = address - (uintptr_t)guard->checked->data->memory;
    if (guard->body == body_current && !guard->body->is_paused &&
        range_set_intersects(&guard->no_write, offset, 1))
        finding_handed_on(guard, offset,
                          range_set_intersects(&guard->no_touch, offset, 1) ? access : ACCESS_WRITE);
    arming_disarm(guard->checked);
    return true;
}

/* Another thread may have opened the page meanwhile, so the access is tried again before it counts as a
 * crash. */
static void on_fault(int number, siginfo_t *info, void *state) {
    static _Thread_local unsigned retries FIXED_TLS;
    const int error = errno;
    const bool is_protected = info->si_code == SEGV_ACCERR;
    records_lock();
    const bool is_internal =
        is_protected && handle_fault((uintptr_t)info->si_addr, signals_fault_access(state));
    records_unlock();
    errno = error;
    retries = is_internal ? 0 : retries + 1;
    if (is_internal || (is_protected && retries < MOST_RETRIES)) return;
    retries = 0;
    signals_pass_on(&earlier_fault, number, info, state);
}

void traps_take_signal(void) { signals_take(SIGSEGV, on_fault, &earlier_fault); }
