/* Exact checks in pages that are only partly banned. Such a page is protected all the same, and traps.h steps
 * the body over each access that is allowed. That is slow, so only the latest handovers have overlays, and
 * only for so many steps. Under the guards' lock. */
#ifndef GEARS_OVERLAYS_H
#define GEARS_OVERLAYS_H

#include "debug/check/guards.h"

/* For a paused body. */
void overlays_add(Guard *guard, Pages pages, bool is_for_unwritten);

void overlays_forget(Guard *guard);

/* As the body goes on: gives it its steps, and lays them. */
void overlays_begin(CheckedBody *body);

/* After a step. Gives up if there have been too many. */
void overlays_reapply(CheckedBody *body);

void overlays_lift_all(CheckedBody *body);

/* Lifts those over this address, and gives whether there were any. */
bool overlays_lift_at(CheckedBody *body, uintptr_t address);

/* Whether the element with this byte was left unwritten. It may lift overlays, to look. */
bool overlays_read_unwritten(const Guard *guard, size_t offset);

bool overlays_are_applied(const CheckedBody *body);

#endif
