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

/* What a use does at a history; history.h says what each means. */
typedef enum Act { ACT_PEEK, ACT_ENTER, ACT_ADD, ACT_REPLACE } Act;

typedef struct Visit {
    Act act;
    const Use *use;
    Source user, old;
    Sources *found;
} Visit;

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

ALWAYS_INLINE void users_set_only(Users *users, Source user) {
    sources_empty(&users->before);
    sources_empty(&users->current);
    sources_add(&users->current, user);
    users->mode = GEARS_INOUT;
}

ALWAYS_INLINE void users_visit(Users *users, const Visit *visit) {
    const Use *use = visit->use;
    switch (visit->act) {
    case ACT_PEEK: users_collect(users, use, visit->found); break;
    case ACT_ENTER:
        users_collect(users, use, visit->found);
        if (use_is_shared(use))
            users_begin_sharing(users, use->mode);
        else
            users_set_only(users, visit->user);
        break;
    case ACT_ADD:
        if (users->mode == use->mode) sources_add(&users->current, visit->user);
        break;
    case ACT_REPLACE:
        sources_replace(&users->before, visit->old, visit->user);
        sources_replace(&users->current, visit->old, visit->user);
        break;
    }
}

ALWAYS_INLINE void users_forget(Users *users) {
    sources_free(&users->before);
    sources_free(&users->current);
    users->mode = 0;
}

#endif
