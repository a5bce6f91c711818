/* The events of a Trace Event file, in either of its forms: an array, or an object with "traceEvents". */
#ifndef GEARS_TRACE_TOOL_EVENTS_H
#define GEARS_TRACE_TOOL_EVENTS_H

#include "scanner.h"

enum { MOST_ARGUMENTS = 8 };

/* Its tokens are valid only during the visit. */
typedef struct Event {
    Scanner *scanner;
    Token whole;
    Token ph, name, cat, pid, tid, ts, dur, id;
    Token argument_names[MOST_ARGUMENTS], arguments[MOST_ARGUMENTS]; /* the first few of "args" */
    unsigned argument_count;
} Event;

/* Gives false for a file that is cut short, having visited its whole events. It warns of that unless quiet.
 */
bool events_each(const char *path, bool is_quiet, void (*visit)(const Event *event, void *argument),
                 void *argument);

Token event_argument(const Event *event, const char *name);

/* In nanoseconds. It is an error if the member is missing. */
int64_t event_time(const Event *event, Token member, const char *name);

/* 0 if it is missing. */
int64_t event_number(const Event *event, Token member, const char *name);

#endif
