#include "remote/control/deadlock.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "remote/control/progress.h"
#include "remote/protocol/collectives.h"
#include "remote/wire/job.h"
#include "scheduler/control/stall.h"
#include "scheduler/entry/wait.h"
#include "scheduler/state/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPORT_BYTES = 4 * WAIT_REPORT_BYTES, INDENT = 2 };

typedef struct DeadlockReport {
    Text lines;
    size_t waiting;
    int ranks_left_out;
} DeadlockReport;

/* A rank's text is its count of waiting tasks, and then its lines. */
static void add_rank(int rank, const char *text, void *argument) {
    DeadlockReport *report = argument;
    char *line = NULL;
    report->waiting += strtoull(text, &line, 10);
    if (*line && report->lines.length > MOST_REPORT_BYTES) {
        report->ranks_left_out++;
        return;
    }
    while (*line) {
        /* The rank goes after the line break and the first level of indentation. */
        line += 1 + smaller(strspn(line + 1, " "), INDENT);
        const size_t length = strcspn(line, "\n");
        text_add(&report->lines, "\n  rank %d: %.*s", rank, (int)length, line);
        line += length;
    }
}

static Failure *gather_report(void) {
    char lines[WAIT_REPORT_BYTES] = "";
    Text message = TEXT_IN(lines);
    size_t waiting = collectives_describe(&message);
    waiting += stall_describe(&message);
    Text own = {0};
    DeadlockReport report = {0};
    text_add(&own, "%zu%s", waiting, lines);
    text_add(&report.lines, "%s", "");
    link_gather_text(own.letters, add_rank, &report);
    if (report.ranks_left_out)
        text_add(&report.lines, "\n  and tasks on %d more ranks", report.ranks_left_out);
    size_t sizes[] = {report.waiting, report.lines.length + 1};
    link_broadcast_blocking(sizes, sizeof sizes);
    char *all_lines = memory_resize(report.lines.letters, sizes[1]);
    link_broadcast_blocking(all_lines, sizes[1]);
    Failure *failure = stall_failure(sizes[0], all_lines);
    memory_free(all_lines);
    memory_free(own.letters);
    return failure;
}

void deadlock_report(uint64_t entered) {
    Local *local = &thread_current()->local;
    /* A failure that has not been reported yet is the likeliest cause. */
    fflush(stdout);
    if (runtime.is_standalone) failure_print_all_unhandled();
    Failure *failure = gather_report();
    if (job.rank == 0) failure_print(failure);
    failure->is_printed = true;
    uint64_t has_cancelled = runtime.is_standalone || entered > collectives_finished_count();
    if (runtime.is_standalone) {
        progress_exit_soon(EXIT_FAILURE, EXIT_AGREED);
    } else {
        collectives_abandon(entered, failure);
        has_cancelled |= stall_cancel(local, failure);
    }
    link_max_blocking(&has_cancelled, 1);
    if (!has_cancelled) blocked_threads_abandon(local, failure);
    failure_release(failure);
}
