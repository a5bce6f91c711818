/* Why a task has failed. Each pointer to one owns a reference, and NULL is success. Any thread may call. */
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
    _Atomic(struct Failure *)
        representative;           /* the one that went upward in its place, if any; it has a reference */
    struct Failure *cause;        /* of a cancelled task: the first failure; it has a reference */
    struct Failure *next, **link; /* among all live failures */
    const char *reason;           /* the end of `message`, without the place */
    char message[];
} Failure;

/* `site` and `gear` may be NULL. With a gear, the site is the line that started it. */
Failure *failure_from(gears_status status, const gears_site *site, const char *gear, const char *format,
                      va_list arguments);
__attribute__((format(printf, 3, 4), returns_nonnull)) Failure *
failure_new(gears_status status, const gears_site *site, const char *format, ...);
__attribute__((format(printf, 4, 5), returns_nonnull)) Failure *
failure_in_gear(gears_status status, const gears_site *site, const char *gear, const char *format, ...);

/* The failure of a task that `cause` has cancelled, which names both. Takes over `cause`; NULL gives NULL. */
Failure *failure_of_cancelled(const gears_site *site, const char *gear, Failure *cause);

/* The first failure behind this one, or this one itself. */
static inline Failure *failure_origin(Failure *failure) { return failure->cause ? failure->cause : failure; }

/* Around a fork. */
void failure_lock(void);
void failure_unlock(void);

/* Both accept NULL. */
Failure *failure_retain(Failure *failure);
void failure_release(Failure *failure);

/* Of two failures among a task's children only one goes upward, and it stands for both. */
const Failure *failure_representative(const Failure *failure);
bool failure_is_handled(const Failure *failure);

/* Prints it on stderr, unless that has been done. */
void failure_print(Failure *failure);
void failure_print_all_unhandled(void);

/* Takes over `failure`, which may be NULL, and keeps whichever says more. Several threads may add to one
 * place.
 */
void failure_add(Failure **place, Failure *failure);

/* Empties the place. */
static inline Failure *failure_take(Failure **place) {
    Failure *failure = *place;
    *place = NULL;
    return failure;
}

#endif
