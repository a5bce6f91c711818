#include "remote/protocol/places.h"

#include "context/task/rank_hooks.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"

#include <limits.h>

/* The upper half of the ranks that a place can encode stands for negative ones, so that the error can name
 * them. */
enum { PLACE_RANKS = INT_MAX >> PLACE_RANK_SHIFT, MOST_RANK = PLACE_RANKS / 2 };

gears_place places_on_rank(int rank) {
    const int bounded = rank > MOST_RANK ? MOST_RANK : rank < -MOST_RANK ? -MOST_RANK : rank;
    return ((bounded < 0 ? bounded + PLACE_RANKS : bounded) + 1) << PLACE_RANK_SHIFT;
}

static int rank_of_place(gears_place place) {
    return place_rank(place) > MOST_RANK ? place_rank(place) - PLACE_RANKS : place_rank(place);
}

static bool holds_continuation(const gears_request *request, unsigned index,
                               const gears_parameter *parameter) {
    const gears_continuation *next = request->continuation;
    const char *values = next && index >= next->open_count ? next->values : request->values;
    const void *continuation = NULL;
    memcpy(&continuation, values + parameter->offset, sizeof continuation);
    return continuation;
}

static const char *why_refused(const gears_request *request, unsigned index,
                               const gears_parameter *parameter) {
    if (parameter->mode == GEARS_CONTINUATION)
        return holds_continuation(request, index, parameter) ? "is a continuation other than __exit" : NULL;
    if (!parameter->type.has_pointers) return NULL;
    return parameter->mode == GEARS_VALUE ? "is or holds an untracked pointer"
                                          : "has elements that hold pointers";
}

Failure *places_check_call(const gears_request *request, const gears_gear *gear) {
    const gears_site *site = request->site;
    Failure *failure = job_check_rank(rank_of_place(request->clauses->place), site, gear->name);
    if (failure) return failure;
    if (!marshal_knows_gear(gear))
        return failure_new(
            GEARS_MISUSE, site,
            "%s is a plan, whose parameters may hold pointers; only a gear of a .gear file can be "
            "started on a rank",
            gear->name);
    for (unsigned index = 0; index < gear->parameter_count; index++) {
        const char *reason = why_refused(request, index, &gear->parameters[index]);
        if (reason)
            return failure_new(GEARS_MISUSE, site, "%s cannot be started on a rank: parameter '%s' %s",
                               gear->name, gear->parameters[index].name, reason);
    }
    return NULL;
}

gears_place places_settle(gears_place place) {
    return place_rank(place) == job.rank ? place_within_rank(place) : place;
}
