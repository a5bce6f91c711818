/* The history of a data gear that has had sections, many readers, or a put. */
#ifndef GEARS_TRACE_SECTIONED_H
#define GEARS_TRACE_SECTIONED_H

#include "trace/users.h"

typedef struct Sectioned Sectioned;

/* Takes over the users of the whole. */
Sectioned *sectioned_new(const Data *data, const Users *whole);
void sectioned_free(Sectioned *history);

/* These two need no lock. The second gives false, having done nothing, if the visit does need it. */
void sectioned_prefetch(Sectioned *history, const Use *use);
bool sectioned_try_visit(Sectioned *history, const Visit *visit);

/* The rest need the history's lock. */
void sectioned_visit(Sectioned *history, const Visit *visit);
void sectioned_put(Sectioned *history, uint64_t key, Source put);
void sectioned_take(Sectioned *history, uint64_t key, bool leaves_it, Sources *found);

#endif
