#include "events.h"

typedef struct Walk {
    Scanner scanner;
    void (*visit)(const Event *event, void *argument);
    void *argument;
    bool has_found_events;
} Walk;

Token event_argument(const Event *event, const char *name) {
    for (unsigned index = 0; index < event->argument_count; index++)
        if (token_is(event->argument_names[index], name)) return event->arguments[index];
    return (Token){0};
}

int64_t event_time(const Event *event, Token member, const char *name) {
    if (!member.start) scanner_fail(event->scanner, event->whole.start, "the event has no \"%s\"", name);
    return token_number(event->scanner, member, 3, name);
}

int64_t event_number(const Event *event, Token member, const char *name) {
    return member.start ? token_number(event->scanner, member, 0, name) : 0;
}

static void scan_arguments(Scanner *scanner, Event *event) {
    Token name;
    for (bool is_first = true; scan_member(scanner, is_first, &name); is_first = false) {
        const Token value = scan_value(scanner);
        if (event->argument_count == MOST_ARGUMENTS) continue;
        event->argument_names[event->argument_count] = name;
        event->arguments[event->argument_count++] = value;
    }
}

static Token *member_named(Event *event, Token name) {
    if (token_is(name, "ph")) return &event->ph;
    if (token_is(name, "ts")) return &event->ts;
    if (token_is(name, "id")) return &event->id;
    if (token_is(name, "pid")) return &event->pid;
    if (token_is(name, "tid")) return &event->tid;
    if (token_is(name, "dur")) return &event->dur;
    if (token_is(name, "cat")) return &event->cat;
    return token_is(name, "name") ? &event->name : NULL;
}

static void scan_event(Walk *walk) {
    Scanner *scanner = &walk->scanner;
    Event event;
    memset(&event, 0, offsetof(Event, argument_names));
    event.argument_count = 0;
    event.scanner = scanner;
    event.whole.start = scanner->at;
    scan_expect(scanner, '{', "'{', the start of an event");
    Token name;
    for (bool is_first = true; scan_member(scanner, is_first, &name); is_first = false) {
        if (token_is(name, "args") && scan_if(scanner, '{')) {
            scan_arguments(scanner, &event);
            continue;
        }
        const Token value = scan_value(scanner);
        Token *member = member_named(&event, name);
        if (member) *member = value;
    }
    event.whole.bytes = (size_t)(scanner->at - event.whole.start);
    if (event.whole.bytes > MOST_EVENT_BYTES)
        scanner_fail(scanner, event.whole.start, "an event is longer than %d bytes", MOST_EVENT_BYTES);
    if (!event.ph.is_string)
        scanner_fail(scanner, event.whole.start, "the event has no \"ph\" to say what it is");
    walk->visit(&event, walk->argument);
}

/* The format allows a comma after the last event. */
static void scan_events(Walk *walk) {
    Scanner *scanner = &walk->scanner;
    scan_expect(scanner, '[', "'[', the start of a trace");
    walk->has_found_events = true;
    for (scanner_advance(scanner); !scan_if(scanner, ']'); scanner_advance(scanner)) {
        scan_event(walk);
        scanner_advance(scanner);
        if (*scanner->at != ']') scan_expect(scanner, ',', "',' or ']'");
    }
}

static void scan_file(Walk *walk) {
    Scanner *scanner = &walk->scanner;
    Token name;
    scanner_advance(scanner);
    if (!scan_if(scanner, '{'))
        scan_events(walk);
    else
        for (bool is_first = true; scan_member(scanner, is_first, &name); is_first = false) {
            if (token_is(name, "traceEvents"))
                scan_events(walk);
            else
                scan_value(scanner);
            scanner_advance(scanner);
        }
    scanner_advance(scanner);
    if (scanner->at < scanner->end)
        scanner_fail(scanner, scanner->at, "there is more after the end of the trace");
}

static bool scan_until_cut(Walk *walk) {
    if (setjmp(walk->scanner.on_cut)) return false;
    scan_file(walk);
    return true;
}

bool events_each(const char *path, bool is_quiet, void (*visit)(const Event *event, void *argument),
                 void *argument) {
    Walk walk = {.visit = visit, .argument = argument};
    Scanner *scanner = &walk.scanner;
    scanner_open(scanner, path);
    const bool is_whole = scan_until_cut(&walk);
    if (!walk.has_found_events) scanner_fail(scanner, scanner->at, "the file holds no list of trace events");
    if (!is_whole && !is_quiet) scanner_say(scanner, scanner->end, "warning: the trace is cut short here");
    scanner_close(scanner);
    return is_whole;
}
