/* The history of a data gear that has had sections, a crowd of readers, or a put. The calls are those of
 * history.h, and need the history's lock. */
#ifndef GEARS_TRACE_SECTIONED_H
#define GEARS_TRACE_SECTIONED_H

#include "trace/users.h"

typedef struct Sectioned Sectioned;

/* Takes over the users of the whole. */
Sectioned *sectioned_new(const Users *whole);
void sectioned_free(Sectioned *history);

void sectioned_peek(Sectioned *history, const Use *use, Sources *found);
void sectioned_enter(Sectioned *history, const Use *use, Source user, Sources *found);
void sectioned_add(Sectioned *history, const Use *use, Source user);
void sectioned_replace(Sectioned *history, const Use *use, Source old, Source fresh);

/* These two need no lock, and give false if the use is not one of a crowd. */
bool sectioned_try_enter(Sectioned *history, const Use *use, Sources *found);
bool sectioned_try_add(Sectioned *history, const Use *use, Source user);

void sectioned_put(Sectioned *history, uint64_t key, Source put);
void sectioned_take(Sectioned *history, uint64_t key, bool leaves_it, Sources *found);

#endif
