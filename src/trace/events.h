/* A buffer of trace events, formatted as JSON, which is handed to the spool whenever it fills. The caller
 * locks it. docs/tracing.md defines the events. */
#ifndef GEARS_TRACE_EVENTS_H
#define GEARS_TRACE_EVENTS_H

#include "base/block.h"
#include "base/clock.h"
#include "base/hints.h"
#include "context/gears_context.h"
#include "trace/format.h"

#include <stdatomic.h>
#include <stddef.h>

/* All zeros is empty. */
typedef struct Events {
    char *text;
    size_t bytes;
    uint64_t next_id, ids_left;
    struct KnownGear *gears; /* a cache of their names as JSON */
} Events;

/* Where an arrow starts: a moment within a slice, and within none of those nested in it. Lane 0 is none. */
typedef struct ArrowTail {
    uint64_t time;
    unsigned lane;
    ArrowKind kind;
} ArrowTail;

typedef struct DataUse {
    uint64_t data, sharing, position, bytes;
    Pitch pitch;
} DataUse;

/* The "args" from which gears-trace derives a slice's other arrows. Those that are zero are not written. */
typedef struct Facts {
    uint64_t task; /* shared by a task and its handlers; its gears_task, if it has one */
    uint64_t call; /* shared by the slices of a loop, a launch, a fetch or a remote call */
    uint64_t at;   /* a device command's place in the order of the host's events */
    bool joins;    /* it follows a join goto or a gears_wait */
    bool has_blocks;
    unsigned use_count;
    DataUse uses[GEARS_MOST_DATA_PARAMETERS];
} Facts;

typedef struct Slice {
    const gears_gear *gear; /* which gives the name if `name` is NULL */
    const char *name;
    SliceKind kind;
    unsigned lane;
    uint64_t start, end;
    bool is_nested;   /* in another of its lane */
    ArrowTail origin; /* of the one arrow to it that the runtime writes */
    Facts facts;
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

/* Not 0, and never given again on any rank. */
uint64_t events_new_id(Events *events);

/* `args` and `facts` may be NULL. The first also writes the arrow from the slice's origin. */
void events_slice(Events *events, const Slice *slice, const EventArg *args);
void events_instant(Events *events, const char *name, unsigned lane, uint64_t time, const EventArg *args,
                    const Facts *facts);
void events_metadata(Events *events, const char *name, unsigned lane, const EventArg *args);

/* One end of an arrow. */
void events_flow(Events *events, ArrowTail end, bool is_start, uint64_t id);

/* Names a lane, unless this file has done so. */
void events_name_lane(Events *events, unsigned lane);
void events_forget_lanes(void);

void events_flush(Events *events);
void events_free(Events *events);

#endif
