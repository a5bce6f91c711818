#include "context/failure.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Failure *oldest, **newest_link = &oldest;

void failure_lock(void) { pthread_mutex_lock(&lock); }
void failure_unlock(void) { pthread_mutex_unlock(&lock); }

static int write_place(char *text, size_t size, const gears_site *site, const char *gear) {
    if (site && gear) return snprintf(text, size, "%s:%d: gear %s failed: ", site->file, site->line, gear);
    return site ? snprintf(text, size, "%s:%d: ", site->file, site->line) : 0;
}

Failure *failure_from(gears_status status, const gears_site *site, const char *gear, const char *format,
                      va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    const size_t place_bytes = (size_t)write_place(NULL, 0, site, gear);
    const size_t reason_bytes = length < 0 ? 1 : (size_t)length + 1;
    Failure *failure = memory_new(sizeof *failure + place_bytes + reason_bytes);
    write_place(failure->message, place_bytes + 1, site, gear);
    vsnprintf(failure->message + place_bytes, reason_bytes, format, arguments);
    failure->reason = failure->message + place_bytes;
    failure->status = status;
    atomic_init(&failure->references, 1);
    failure_lock();
    failure->link = newest_link;
    *newest_link = failure;
    newest_link = &failure->next;
    failure_unlock();
    return failure;
}

Failure *failure_new(gears_status status, const gears_site *site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Failure *failure = failure_from(status, site, NULL, format, arguments);
    va_end(arguments);
    return failure;
}

Failure *failure_in_gear(gears_status status, const gears_site *site, const char *gear, const char *format,
                         ...) {
    va_list arguments;
    va_start(arguments, format);
    Failure *failure = failure_from(status, site, gear, format, arguments);
    va_end(arguments);
    return failure;
}

Failure *failure_retain(Failure *failure) {
    if (failure) failure->references++;
    return failure;
}

void failure_release(Failure *failure) {
    while (failure && !--failure->references) {
        failure_lock();
        *failure->link = failure->next;
        if (failure->next)
            failure->next->link = failure->link;
        else
            newest_link = failure->link;
        failure_unlock();
        Failure *chief = failure->chief;
        memory_free(failure);
        failure = chief;
    }
}

const Failure *failure_chief(const Failure *failure) {
    for (const Failure *chief; (chief = failure->chief);) failure = chief;
    return failure;
}

bool failure_is_handled(const Failure *failure) {
    return failure->is_handled || failure_chief(failure)->is_handled;
}

void failure_print(Failure *failure) {
    if (atomic_exchange(&failure->is_printed, true)) return;
    fprintf(stderr, "gears: %s\n", failure->message);
}

void failure_print_all_unhandled(void) {
    failure_lock();
    for (Failure *failure = oldest; failure; failure = failure->next)
        if (!failure_is_handled(failure)) failure_print(failure);
    failure_unlock();
}

/* Foreign poison has no cause on this rank. So each reader becomes one, for the tasks that depend on it. */
Outcome outcome_of_poison(Failure *poison) {
    if (!poison || !poison->is_foreign) return (Outcome){poison, true};
    Failure *own = failure_new(poison->status, NULL, "%s", poison->message);
    own->reason += poison->reason - poison->message;
    poison->is_handled = true;
    /* So that gears_wait gives the data back sound. */
    failure_lock();
    if (!poison->chief) poison->chief = failure_retain(own);
    failure_unlock();
    failure_release(poison);
    return (Outcome){own, false};
}

static int weight(Outcome outcome) {
    if (!outcome.failure) return 0;
    if (!outcome.is_cancelled) return 3;
    return failure_is_handled(outcome.failure) ? 1 : 2;
}

void outcome_add(Outcome *place, Outcome outcome) {
    if (!outcome.failure) return;
    failure_lock();
    const bool replaces = weight(outcome) > weight(*place);
    Failure *loser = replaces ? place->failure : outcome.failure;
    if (replaces)
        *place = outcome;
    else if (!outcome.is_cancelled && !loser->chief && failure_chief(place->failure) != loser)
        loser->chief = failure_retain(place->failure);
    failure_unlock();
    failure_release(loser);
}

Failure *outcome_take_unhandled(Outcome *outcome) {
    const Outcome taken = *outcome;
    *outcome = (Outcome){0};
    if (weight(taken) > 1) return taken.failure;
    failure_release(taken.failure);
    return NULL;
}
