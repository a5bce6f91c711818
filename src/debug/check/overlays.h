/* Exact checks in pages that are only partly banned. An overlay protects such a page all the same, and
 * traps.h single-steps the body over each access that is allowed. That is slow, so only the latest handovers
 * have overlays, and only for a limited number of steps. Callers hold the records' lock. */
#ifndef GEARS_OVERLAYS_H
#define GEARS_OVERLAYS_H

#include "debug/check/records.h"

/* For a paused body. */
void overlays_add(Guard *guard, Pages pages, bool is_for_unwritten);

void overlays_forget(Guard *guard);

/* As the body resumes: renews its budget of steps, and applies its overlays. */
void overlays_begin(CheckedBody *body);

/* After a step. It lifts them all instead if the budget is spent. */
void overlays_reapply(CheckedBody *body);

void overlays_lift_all(CheckedBody *body);

/* Lifts those over this address, and gives whether there were any. */
bool overlays_lift_at(CheckedBody *body, uintptr_t address);

/* Whether the element with this byte was left unwritten. It may lift overlays, to look. */
bool overlays_read_unwritten(const Guard *guard, size_t offset);

#endif
