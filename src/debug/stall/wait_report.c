#include "debug/stall/wait_report.h"

#include "context/submit/named.h"
#include "debug/stall/wait_cycle.h"

#include <string.h>

enum { REASON_BYTES = 200, MOST_LINES = 48, MOST_LINES_A_SITE = 8 };

/* Tasks that wait in the same way share a line, so that a million waiters make a short report. */
typedef struct ReportLine {
    const gears_gear *gear;
    const gears_site *site;
    size_t count;
    char state[REASON_BYTES]; /* empty in the line that counts the rest of a site's tasks */
} ReportLine;

typedef struct WaitReport {
    size_t tasks, left_out, line_count;
    ReportLine lines[MOST_LINES];
} WaitReport;

void wait_report_reason(Text *message, const Call *call) {
    const gears_gear *gear = call->gear;
    const CallExtra *extra = call_extra(call);
    const size_t start = message->length;
    for (unsigned index = 0; index < gear->data_count; index++) {
        const Claim *claim = &call->claims[index];
        if (claim->state == CLAIM_MET || claim_is_passed(claim)) continue;
        text_add(message, "%sparameter '%s'%s", message->length > start ? ", " : "",
                 gear->data_parameters[index]->name,
                 data_flags(claim->data) & DATA_PENDING ? " (pending, never written)" : "");
    }
    unsigned index = 0;
    const char *key = extra && extra->keys ? keys_lacked(extra->keys, &index) : NULL;
    if (key)
        text_add(message, "%skey \"%s\" (parameter '%s')", message->length > start ? ", " : "", key,
                 gear->data_parameters[index]->name);
    else if (message->length == start)
        text_add(message, "%s", call->unmet ? "other tasks to finish" : "its turn at a commute parameter");
}

const gears_site *wait_report_site(const Blocked *blocked) {
    return blocked->touch ? blocked->touch->site : blocked->frame->site;
}

const char *wait_report_state(const Blocked *blocked) {
    if (!blocked->touch) return "waits in gears_wait";
    return blocked->touch->is_write ? "waits to write what it has handed on"
                                    : "waits to read what it has handed on";
}

/* Frees a line for a new site, by merging one of another site into the line that counts the rest of that
 * site. */
static void make_room(WaitReport *report) {
    for (ReportLine *line = report->lines + report->line_count; line-- > report->lines;)
        for (ReportLine *rest = report->lines; line->state[0] && rest < report->lines + report->line_count;
             rest++)
            if (rest->site == line->site && rest->gear == line->gear && !rest->state[0]) {
                rest->count += line->count;
                *line = report->lines[--report->line_count];
                return;
            }
}

static void note(WaitReport *report, ReportLine *line) {
    if (line->gear->traits & GEAR_IS_INTERNAL) return;
    report->tasks++;
    size_t at_site = 0;
    ReportLine *same = NULL, *rest = NULL;
    for (ReportLine *other = report->lines; other < report->lines + report->line_count; other++) {
        if (other->gear != line->gear || other->site != line->site) continue;
        at_site++;
        if (!other->state[0]) rest = other;
        if (!strcmp(other->state, line->state)) same = other;
    }
    if (same || rest) {
        (same ? same : rest)->count++;
        return;
    }
    if (at_site == MOST_LINES_A_SITE) line->state[0] = '\0';
    if (report->line_count == MOST_LINES && !at_site) make_room(report);
    if (report->line_count < MOST_LINES)
        report->lines[report->line_count++] = *line;
    else
        report->left_out++;
}

static void note_waiting(Call *call, void *report) {
    ReportLine line = {call->gear, call->site, 1, ""};
    Text state = TEXT_IN(line.state);
    text_add(&state, "waits for ");
    wait_report_reason(&state, call);
    note(report, &line);
}

/* A thread outside any gear is no task, but it has a line if it waits in a touch. */
static void note_blocked(const Blocked *blocked, WaitReport *report) {
    static const gears_gear no_gear = {.name = "a thread"};
    const gears_gear *gear = blocked->frame->context.gear;
    if (!gear && !blocked->touch) return;
    ReportLine line = {gear ? gear : &no_gear, wait_report_site(blocked), 1, ""};
    text_add(&TEXT_IN(line.state), "%s", wait_report_state(blocked));
    note(report, &line);
    report->tasks -= !gear;
}

static void note_active(Call *call, void *report) {
    if (call_is_active(call)) note(report, &(ReportLine){call->gear, call->site, 1, "is ready or running"});
}

static int compare_lines(const ReportLine *a, const ReportLine *b) {
    const int by_file = strcmp(a->site->file, b->site->file);
    if (by_file || a->site->line != b->site->line) return by_file ? by_file : a->site->line - b->site->line;
    return a->state[0] && b->state[0] ? strverscmp(a->state, b->state) : b->state[0] - a->state[0];
}

/* qsort may allocate. */
static void sort_lines(WaitReport *report) {
    for (size_t sorted = 1; sorted < report->line_count; sorted++) {
        const ReportLine line = report->lines[sorted];
        size_t at = sorted;
        for (; at && compare_lines(&report->lines[at - 1], &line) > 0; at--)
            report->lines[at] = report->lines[at - 1];
        report->lines[at] = line;
    }
}

static size_t write_report(Text *message, WaitReport *report) {
    sort_lines(report);
    for (const ReportLine *line = report->lines; line < report->lines + report->line_count; line++) {
        text_add(message, "\n  %s:%d: %s %s", line->site->file, line->site->line, line->gear->name,
                 line->state[0] ? line->state : "waits for something else");
        if (line->count > 1) text_add(message, " (%zu tasks)", line->count);
    }
    if (report->left_out) text_add(message, "\n  and %zu more", report->left_out);
    return report->tasks;
}

size_t wait_report(Text *message, const Blocked *blocked) {
    WaitReport report = {0};
    call_each_waiting(note_waiting, &report);
    for (const Blocked *thread = blocked; thread; thread = thread->next) note_blocked(thread, &report);
    const size_t tasks = write_report(message, &report);
    wait_cycle_report(message, blocked);
    return tasks;
}

size_t wait_report_active(Text *message) {
    WaitReport report = {0};
    call_each(note_active, &report);
    return write_report(message, &report);
}
