/* A guard's banned bytes, as pages and as a hash. Under the guards' lock. */
#ifndef GEARS_BANS_H
#define GEARS_BANS_H

#include "debug/check/guards.h"

/* The data gear's bytes in these pages. */
Span bans_span_in(const CheckedData *checked, Pages pages);

/* Its own pages that hold any of these bytes. */
Pages bans_pages_around(const CheckedData *checked, Span span);

/* Protects those of the pages that are wholly banned. */
void bans_protect(const Guard *guard, Pages pages);

/* Of the banned bytes that are in no such page. */
uint64_t bans_hash(const Guard *guard);

size_t bans_count_ranges(const Guard *guard);

#endif
