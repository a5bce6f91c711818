/* Arming a guard protects its banned pages and hashes its other banned bytes. At most one guard of a data
 * gear is armed. Callers hold the records' lock. */
#ifndef GEARS_ARMING_H
#define GEARS_ARMING_H

#include "debug/check/records.h"

/* A pending guard is armed when its body next resumes, if it can be. */
void arming_request(Guard *guard);
void arming_cancel_request(Guard *guard);

/* Before and after more bytes are banned. A changed hash is a finding, here and on disarming. */
void arming_verify(const Guard *guard);
void arming_extend(Guard *guard, Span span);

void arming_disarm(CheckedData *checked);
void arming_resume(CheckedBody *body);

/* When a body has stopped using the data gear: arms the pending guard of any other that is still running. */
void arming_rearm_others(const CheckedData *checked);

/* The armed guard whose data gear has this page, or NULL. */
Guard *arming_guard_at(uintptr_t address);

#endif
