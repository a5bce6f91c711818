/* The last users of one stretch of a data gear. */
#ifndef GEARS_TRACE_USERS_H
#define GEARS_TRACE_USERS_H

#include "context/data.h"
#include "trace/sources.h"

/* It has no offset, since that takes the line of the data gear that its starter is writing. */
typedef struct Use {
    Data *data;
    const char *address;
    size_t bytes;
    gears_mode mode;
} Use;

/* Commuting tasks take turns, so they are a chain, in the order that they happened to take. */
ALWAYS_INLINE bool use_is_shared(const Use *use) { return use->mode == GEARS_IN || mode_reduces(use->mode); }

/* Neighbouring uses that may run together, such as readers, and the uses that they came after. All zeros is
 * none. */
typedef struct Users {
    unsigned char mode; /* of `current`: a gears_mode */
    Sources current, before;
} Users;

/* Includes in `found` what the use depends on. */
ALWAYS_INLINE void users_collect(Users *users, const Use *use, Sources *found) {
    const bool joins_current = use_is_shared(use) && users->mode == use->mode;
    if (joins_current || !users->current.count) {
        sources_include_all(found, &users->before, ARROW_DATA);
        return;
    }
    sources_include_all(found, &users->current, ARROW_DATA);
    const Source *before = sources_items(&users->before);
    for (unsigned at = 0; at < users->before.count; at++)
        if (before[at].hands_on) sources_include(found, before[at]);
}

ALWAYS_INLINE void users_begin_sharing(Users *users, gears_mode mode) {
    if (users->mode == mode) return;
    users->mode = (unsigned char)mode;
    if (!users->current.count) return;
    const Sources spare = users->before;
    users->before = users->current;
    users->current = spare;
    sources_empty(&users->current);
}

/* For a shared use that has begun. */
ALWAYS_INLINE void users_add(Users *users, const Use *use, Source user) {
    if (users->mode == use->mode) sources_add(&users->current, user);
}

ALWAYS_INLINE void users_set_only(Users *users, Source user) {
    sources_empty(&users->before);
    sources_empty(&users->current);
    sources_add(&users->current, user);
    users->mode = GEARS_INOUT;
}

ALWAYS_INLINE void users_replace(Users *users, Source old, Source fresh) {
    sources_replace(&users->before, old, fresh);
    sources_replace(&users->current, old, fresh);
}

ALWAYS_INLINE void users_forget(Users *users) {
    sources_free(&users->before);
    sources_free(&users->current);
    users->mode = 0;
}

#endif
