#include "remote/wire/job.h"

#include "trace/trace.h"

#include <stdio.h>
#include <stdlib.h>

MpiJob job;

void job_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Failure *failure = failure_from(GEARS_FAILED, NULL, NULL, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "gears: rank %d: %s\n", job.rank, failure->message);
    trace_finish();
    link_abort(EXIT_FAILURE);
}

Failure *job_check_rank(long rank, const gears_site *site, const char *subject) {
    if (UNLIKELY(!job.is_open))
        return failure_new(GEARS_MISUSE, site,
                           "the ranks have parted at gears_shutdown; gears_mpi_start joins them again");
    if (LIKELY(rank >= 0 && rank < job.rank_count)) return NULL;
    return failure_new(GEARS_MISUSE, site, "%s: there is no rank %ld; the ranks are 0 to %d", subject, rank,
                       job.rank_count - 1);
}
