/* A buffer of trace events, already as JSON, which goes to the spool as it fills. The caller has its lock. */
#ifndef GEARS_TRACE_EVENTS_H
#define GEARS_TRACE_EVENTS_H

#include "base/clock.h"
#include "context/gears_context.h"
#include "trace/sources.h"

#include <stdatomic.h>
#include <stddef.h>

enum { KNOWN_GEARS = 512 };

typedef struct KnownGear {
    const gears_gear *gear;
    const char *name;
    char quoted[47];
    unsigned char length; /* 0 if it does not fit */
} KnownGear;

/* All zeros is empty. */
typedef struct Events {
    char *text;
    size_t bytes;
    uint64_t next_id, ids_left;
    KnownGear *gears;
    struct {
        uint64_t time;
        unsigned lane, length;
        char text[64];
    } head;
} Events;

typedef struct Slice {
    const gears_gear *gear; /* which gives the name if `name` is NULL */
    const char *name;
    SliceKind kind;
    unsigned lane;
    uint64_t start, end;
    bool is_nested; /* in another of its lane */
} Slice;

/* An entry of "args", with a text or else a number. A list of them ends with no name. */
typedef struct EventArg {
    const char *name, *text;
    uint64_t number;
} EventArg;

/* These change only while no task exists. Times in the trace count from `origin`. */
typedef struct EventSettings {
    uint64_t origin, file_began;
    unsigned rank, rank_count;
} EventSettings;
extern HIDDEN EventSettings event_settings;

/* `args` may be NULL. */
void events_slice(Events *events, const Slice *slice, const EventArg *args);
void events_instant(Events *events, const char *name, unsigned lane, uint64_t time, const EventArg *args);
void events_metadata(Events *events, const char *name, unsigned lane, const EventArg *args);

/* To the slice that starts INSET before `time`. */
void events_arrow(Events *events, Source from, unsigned lane, uint64_t time);
void events_half_arrow(Events *events, Source end, bool is_start, uint64_t id);

/* Names a lane, unless this file has done so. */
void events_name_lane(Events *events, unsigned lane);
void events_forget_lanes(void);

void events_flush(Events *events);
void events_free(Events *events);

#endif
