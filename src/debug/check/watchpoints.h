/* The first and last page of a wrap hold other things too, so they cannot be protected. The processor's four
 * watchpoints stand in: they cover a few words of what the running body has handed on there, and raise
 * SIGTRAP after an access. That needs Linux 5.13, and leave to call perf_event_open. They belong to the
 * calling thread. Under the guards' lock. */
#ifndef GEARS_WATCHPOINTS_H
#define GEARS_WATCHPOINTS_H

#include "debug/check/guards.h"

#include <signal.h>

void watchpoints_set(const CheckedBody *body);
void watchpoints_clear(void);

/* It needs no lock. */
bool watchpoints_have_raised(const siginfo_t *info);

/* The guard whose ban the access broke, or NULL. */
const Guard *watchpoints_guard_at(const CheckedBody *body, uintptr_t address);

#endif
