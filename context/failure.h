/* Failures, and how a task ended. Any thread may call. */
#ifndef GEARS_FAILURE_H
#define GEARS_FAILURE_H

#include "context/gears_context.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct Failure {
    atomic_size_t references;
    atomic_bool is_handled, is_printed;
    bool is_foreign; /* it is poison that another rank has caused, so no task here has failed with it */
    gears_status status;
    _Atomic(struct Failure *) chief; /* the one that went upward in its place, if any; it has a reference */
    struct Failure *cause;           /* of a cancelled task: the first failure; it has a reference */
    struct Failure *next, **link;    /* among all live failures */
    const char *reason;              /* the end of `message`, without the place */
    char message[];
} Failure;

/* Owns a reference to `failure`. All zeros is success. */
typedef struct Outcome {
    Failure *failure;
    bool is_cancelled; /* the failure is another task's, and travels upward from there as well */
} Outcome;

/* `site` and `gear` may be NULL. With a gear, the site is the line that started it. */
Failure *failure_from(gears_status status, const gears_site *site, const char *gear, const char *format,
                      va_list arguments);
__attribute__((format(printf, 3, 4), returns_nonnull)) Failure *
failure_new(gears_status status, const gears_site *site, const char *format, ...);
__attribute__((format(printf, 4, 5), returns_nonnull)) Failure *
failure_in_gear(gears_status status, const gears_site *site, const char *gear, const char *format, ...);

/* The failure of a task that `cause` has cancelled, which names both. Takes over `cause`. */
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
const Failure *failure_chief(const Failure *failure);
bool failure_is_handled(const Failure *failure);

/* Prints it on stderr, unless that has been done. */
void failure_print(Failure *failure);
void failure_print_all_unhandled(void);

/* For a task that would read it. Takes over the poison, which may be NULL. */
Outcome outcome_of_poison(Failure *poison);

/* Takes over `outcome`, and keeps whichever matters more. Several threads may add to one place. */
void outcome_add(Outcome *place, Outcome outcome);

/* Empties `outcome`, and gives its failure. */
Failure *outcome_take_unhandled(Outcome *outcome);

#endif
