#include "api/options.h"

#include "scheduler/control/report.h"
#include "scheduler/entry/par_goto.h"

Failure *options_start(Thread *thread, gears_request request, gears_clauses clauses,
                       const gears_options *options, gears_task *name) {
    if (options && (options->dimensions < 0 || options->dimensions > 3))
        return failure_new(GEARS_MISUSE, request.site,
                           "the options for %s have %d dimensions, and not 0 to 3", request.gear->name,
                           options->dimensions);
    if (options) {
        clauses.iterates = options->dimensions > 0;
        for (int dimension = 0; dimension < 3; dimension++)
            clauses.extent[dimension] = dimension < options->dimensions ? options->iterate[dimension] : 1;
        clauses.place = options->place;
        clauses.priority = options->priority;
        clauses.after = options->after;
        clauses.after_count = options->after_count;
    }
    clauses.is_named = name != NULL;
    request.clauses = &clauses;
    return par_goto(thread, &request, name);
}

gears_task gears_start(const gears_gear *gear, const gears_site *site, const gears_argument *arguments,
                       const void *values, const gears_options *options) {
    Thread *thread = thread_current();
    gears_task name = 0;
    const gears_request request = {.gear = gear, .site = site, .arguments = arguments, .values = values};
    Failure *failure = options_start(thread, request, (gears_clauses){0}, options, &name);
    if (failure) runtime_report(thread, failure, NOTICE_UNSEEN);
    return name;
}
