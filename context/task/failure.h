/* Why a task has failed. Each pointer to a Failure owns a reference, and NULL is success. Thread-safe. */
#ifndef GEARS_FAILURE_H
#define GEARS_FAILURE_H

#include "context/gears_context.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct Failure {
    atomic_size_t references;
    atomic_bool is_handled, is_printed;
    gears_status status;
    _Atomic(struct Failure *) representative; /* the one that propagated in its place, or NULL */
    struct Failure *cause;                    /* of a cancelled task: the original failure */
    struct Failure *next, **link;             /* among all live failures */
    const char *reason;                       /* the end of `message`, without the file and line */
    char message[];
} Failure;

/* `site` and `gear` may be NULL. With a gear, the site is the line that started it. */
Failure *failure_from(gears_status status, const gears_site *site, const char *gear, const char *format,
                      va_list arguments);
__attribute__((format(printf, 4, 5), returns_nonnull)) Failure *
failure_in_gear(gears_status status, const gears_site *site, const char *gear, const char *format, ...);
#define failure_new(status, site, ...) failure_in_gear(status, site, NULL, __VA_ARGS__)

/* The failure of a task that `cause` has cancelled, naming both; NULL if that is. Takes over `cause`. */
Failure *failure_of_cancelled(const gears_site *site, const char *gear, Failure *cause);

static inline Failure *failure_origin(Failure *failure) { return failure->cause ? failure->cause : failure; }

/* Held around a fork. */
void failure_lock(void);
void failure_unlock(void);

/* Both accept NULL. */
Failure *failure_retain(Failure *failure);
void failure_release(Failure *failure);

/* Of the failures among a task's children only one propagates, and it represents the others. */
const Failure *failure_representative(const Failure *failure);
bool failure_is_handled(const Failure *failure);

/* Prints it on stderr, at most once. */
void failure_print(Failure *failure);
void failure_print_all_unhandled(void);

/* Takes over `failure`, which may be NULL. Keeps the more informative of it and *place, which several threads
 * may add to. */
void failure_add(Failure **place, Failure *failure);

static inline Failure *failure_take(Failure **place) {
    Failure *failure = *place;
    *place = NULL;
    return failure;
}

#endif
