#include "debug/check/finding.h"

#include "debug/system/source_lines.h"
#include "trace/trace.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { SECONDS_FOR_THE_TRACE = 5 };

/* One buffer is enough: findings are made under the records' lock, and the first ends the process. */
static char letters[4096];
static Text message = {.letters = letters, .capacity = sizeof letters, .is_fixed = true};

static void begin(const Frame *frame) {
    const gears_gear *gear = frame ? frame->context.gear : NULL;
    if (!gear) {
        text_add(&message, "gears: check: code outside any gear");
        return;
    }
    const gears_site *site = gear->site.line ? &gear->site : frame->site; /* a plan's gear has no line */
    text_add(&message, "gears: check: %s:%d: gear %s", site->file, site->line, gear->name);
}

static void leave(int number) {
    (void)number;
    _exit(EXIT_FAILURE);
}

/* The alarm is for a deadlock: the trace may need a lock whose holder is this thread, or waits for the
 * records' lock. */
static void finish_trace(void) {
    signal(SIGALRM, leave);
    alarm(SECONDS_FOR_THE_TRACE);
    trace_finish();
}

typedef enum FoundWhen { FOUND_AT_FAULT, FOUND_LATER } FoundWhen;

static _Noreturn void end(const Frame *frame, FoundWhen found) {
    if (found == FOUND_AT_FAULT) source_lines_of_fault(&message);
    if (frame && frame->context.gear)
        text_add(&message, "\n  %s was started at %s:%d", frame->context.gear->name, frame->site->file,
                 frame->site->line);
    text_add(&message, "\n");
    if (!ftrylockfile(stdout)) fflush_unlocked(stdout);
    text_print(&message);
    if (trace_is_on()) finish_trace();
    _exit(EXIT_FAILURE);
}

static const char *verb(FaultAccess access) {
    return access == ACCESS_READ ? "reads" : access == ACCESS_WRITE ? "writes" : "touches";
}

static void name_element(size_t offset, size_t bytes, gears_type type) {
    const size_t size = type.size ? type.size : 1;
    if (type.name)
        text_add(&message, " element %zu of a data gear (%s[%zu])", offset / size, type.name, bytes / size);
    else
        text_add(&message, " %s %zu of a data gear of %zu", size == 1 ? "byte" : "element", offset / size,
                 bytes / size);
}

/* The latest remembered handover that covers the byte. */
static const Handover *handover_of(const Guard *guard, size_t offset) {
    const Handover *handover = NULL;
    for (unsigned age = 0; (handover = guard_handover(guard, age)); age++) {
        const Block block = handover_block(handover);
        if (block_covers(&block, &(Block){offset, 1, NO_PITCH})) break;
    }
    return handover;
}

static void name_handover(const Handover *handover) {
    if (handover) text_add(&message, " to %s", handover->to);
    if (handover && handover->site.file)
        text_add(&message, " at %s:%d", handover->site.file, handover->site.line);
}

void finding_handed_on(const Guard *guard, size_t offset, FaultAccess access) {
    const Data *data = guard->checked->data;
    begin(guard->body->frame);
    text_add(&message, " %s", verb(access));
    name_element(offset, data->bytes, data_type(data));
    text_add(&message, " that it has handed on");
    name_handover(handover_of(guard, offset));
    end(guard->body->frame, FOUND_AT_FAULT);
}

void finding_changed(const Guard *guard) {
    begin(guard->body->frame);
    text_add(&message, " has written to a data gear that it had handed on%s",
             guard->handover_count > 1 ? ", last" : "");
    name_handover(guard_handover(guard, 0));
    end(guard->body->frame, FOUND_LATER);
}

void finding_freed(const FreedData *freed, uintptr_t address, FaultAccess access) {
    const Frame *frame = body_current ? body_current->frame : NULL;
    begin(frame);
    text_add(&message, " %s", verb(access));
    name_element(address - freed->pages.first, freed->bytes, freed->type);
    text_add(&message, " that has been freed; a pointer that outlasts its gear needs gears_keep");
    end(frame, FOUND_AT_FAULT);
}

void finding_unwritten(const Frame *frame, const gears_parameter *parameter) {
    begin(frame);
    text_add(&message, " left its out parameter '%s' unwritten", parameter->name);
    end(frame, FOUND_LATER);
}
