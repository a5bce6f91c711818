/* Which guard of a data gear, if any, has its pages protected and its hash taken. Under the guards' lock. */
#ifndef GEARS_ARMING_H
#define GEARS_ARMING_H

#include "debug/check/guards.h"

/* A pending guard is armed as its body next goes on, if it can be. */
void arming_request(Guard *guard);
void arming_cancel_request(Guard *guard);

/* Before and after more bytes are banned. A changed hash is a finding, there and on disarming. */
void arming_verify(const Guard *guard);
void arming_extend(Guard *guard, Span span);

void arming_disarm(CheckedData *checked);
void arming_resume(CheckedBody *body);

/* A body has left the data gear, and a starter that it overtook may still be running. */
void arming_rearm_others(const CheckedData *checked);

/* The armed guard whose data gear has this page, or NULL. */
Guard *arming_guard_at(uintptr_t address);

#endif
