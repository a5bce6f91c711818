#include "context/task/failure.h"

#include "base/containers/list.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static QUEUE_OF(Failure) live;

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
    QUEUE_APPEND(&live, failure);
    failure_unlock();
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

/* A stall is no task's failure, and its report names the tasks already. */
Failure *failure_of_cancelled(const gears_site *site, const char *gear, Failure *cause) {
    if (!cause || cause->status == GEARS_STALLED) return cause;
    Failure *origin = failure_retain(failure_origin(cause));
    failure_release(cause);
    Failure *failure = failure_new(origin->status, site, "gear %s was cancelled by an earlier failure: %s",
                                   gear, origin->message);
    failure->reason += strlen(failure->reason) - strlen(origin->reason);
    failure_lock();
    failure->cause = origin;
    failure_unlock();
    return failure;
}

Failure *failure_retain(Failure *failure) {
    if (failure) failure->references++;
    return failure;
}

void failure_release(Failure *failure) {
    while (failure && !--failure->references) {
        failure_lock();
        QUEUE_LEAVE(&live, failure);
        failure_unlock();
        /* Only an original failure has a representative. */
        Failure *next = failure->cause ? failure->cause : failure->representative;
        memory_free(failure);
        failure = next;
    }
}

const Failure *failure_representative(const Failure *failure) {
    for (const Failure *representative; (representative = failure->representative);) failure = representative;
    return failure;
}

bool failure_is_handled(const Failure *failure) {
    return failure->is_handled || failure_representative(failure)->is_handled;
}

void failure_print(Failure *failure) {
    if (atomic_exchange(&failure->is_printed, true)) return;
    fprintf(stderr, "gears: %s\n", failure->message);
}

void failure_print_all_unhandled(void) {
    failure_lock();
    for (Failure *failure = live.first; failure; failure = failure->next)
        if (!failure_is_handled(failure) && (!failure->cause || failure_is_handled(failure->cause)))
            failure_print(failure);
    failure_unlock();
}

/* An original failure is more informative than a cancellation or a stall. */
static bool is_secondary(const Failure *failure) {
    return failure->cause || failure->status == GEARS_STALLED;
}

/* The cause of a cancellation propagates by itself, unless it has been handled. */
static void represent(Failure *winner, Failure *loser) {
    Failure *representative = failure_origin(winner), *lost = failure_origin(loser);
    if ((!loser->cause || failure_is_handled(lost)) && !lost->representative &&
        failure_representative(representative) != lost)
        lost->representative = failure_retain(representative);
}

void failure_add(Failure **place, Failure *failure) {
    if (!failure) return;
    failure_lock();
    const bool replaces = !*place || (is_secondary(*place) && !is_secondary(failure));
    Failure *loser = replaces ? *place : failure;
    if (replaces) *place = failure;
    if (loser) represent(*place, loser);
    failure_unlock();
    failure_release(loser);
}
