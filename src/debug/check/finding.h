/* The errors that GEARS_CHECK finds. Each function prints one and ends the process, and may be called in a
 * signal handler. */
#ifndef GEARS_FINDING_H
#define GEARS_FINDING_H

#include "base/text.h"
#include "debug/check/quarantine.h"
#include "debug/check/records.h"
#include "debug/system/signals.h"

_Noreturn void finding_handed_on(const Guard *guard, size_t offset, FaultAccess access);
_Noreturn void finding_changed(const Guard *guard);
_Noreturn void finding_freed(const FreedData *freed, uintptr_t address, FaultAccess access);
_Noreturn void finding_unwritten(const Frame *frame, const gears_parameter *parameter);

#endif
