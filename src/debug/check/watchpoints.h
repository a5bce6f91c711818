/* Hardware watchpoints, for the first and last page of wrapped memory, which hold other things too and so
 * cannot be protected. The processor has four. They cover a few words of what the running body has handed on
 * there, and raise SIGTRAP after an access. They need Linux 5.13 and permission to call perf_event_open, and
 * belong to the calling thread. Callers hold the records' lock. */
#ifndef GEARS_WATCHPOINTS_H
#define GEARS_WATCHPOINTS_H

#include "debug/check/records.h"

#include <signal.h>

void watchpoints_set(const CheckedBody *body);
void watchpoints_clear(void);

/* It needs no lock. */
bool watchpoints_have_raised(const siginfo_t *info);

/* The guard whose ban the access broke, or NULL. */
const Guard *watchpoints_guard_at(const CheckedBody *body, uintptr_t address);

#endif
