/* Turning the bytes that a guard bans into page protections, and hashing those that do not fill a page.
 * Callers hold the records' lock. */
#ifndef GEARS_BANS_H
#define GEARS_BANS_H

#include "debug/check/records.h"

/* The data gear's bytes in these pages. */
Span bans_span_in(const CheckedData *checked, Pages pages);

/* The data gear's unshared pages that hold any of these bytes. */
Pages bans_pages_around(const CheckedData *checked, Span span);

/* Protects those of the pages that are wholly banned. */
void bans_protect(const Guard *guard, Pages pages);

/* The hash of the banned bytes that are in no such page. */
uint64_t bans_hash(const Guard *guard);

size_t bans_count_ranges(const Guard *guard);

#endif
