#include "trace/events.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/json.h"
#include "trace/spool.h"

#include <stdio.h>

enum {
    BUFFER_BYTES = 32 * 1024,
    EVENT_ROOM = 3 * JSON_STRING_ROOM /* a name and two texts */ + GEARS_MOST_DATA_PARAMETERS * 6 * 21 + 512,
    IDS_AT_ONCE = 1024,
    KNOWN_GEARS = 512,
    PROBES = 8
};

typedef struct KnownGear {
    const gears_gear *gear;
    const char *name;
    char quoted[47];
    unsigned char length; /* 0 if it does not fit */
} KnownGear;

EventSettings event_settings;
static _Atomic(uint64_t) ids_taken;
static atomic_bool is_lane_named[LANE_END];

void events_flush(Events *events) {
    if (events->bytes) spool_add(events->text, events->bytes);
    events->bytes = 0;
}

void events_free(Events *events) {
    events_flush(events);
    memory_free(events->text);
    memory_free(events->gears);
    events->text = NULL;
    events->gears = NULL;
}

ALWAYS_INLINE char *begin(Events *events) {
    if (UNLIKELY(!events->text)) events->text = memory_resize(NULL, BUFFER_BYTES + EVENT_ROOM);
    if (UNLIKELY(events->bytes >= BUFFER_BYTES)) events_flush(events);
    return events->text + events->bytes;
}

ALWAYS_INLINE char *write_word(char *to, const Word *word) {
    memcpy(to, word, sizeof *word);
    return to + word->length;
}

/* Perfetto takes process 0 for the kernel's idle one. */
ALWAYS_INLINE char *write_lane(char *to, unsigned lane) {
    to = json_small_number(JSON_LITERAL(to, ",\"pid\":"), event_settings.rank + 1);
    return json_small_number(JSON_LITERAL(to, ",\"tid\":"), lane);
}

ALWAYS_INLINE char *write_place(char *to, unsigned lane, uint64_t time) {
    return json_microseconds(JSON_LITERAL(write_lane(to, lane), ",\"ts\":"), time);
}

/* Each member ends with a comma. */
static char *write_facts(char *to, const Facts *facts) {
    if (facts->task) to = JSON_LITERAL(json_number(JSON_LITERAL(to, "\"task\":"), facts->task), ",");
    if (facts->call) to = JSON_LITERAL(json_number(JSON_LITERAL(to, "\"call\":"), facts->call), ",");
    if (facts->at) to = JSON_LITERAL(json_microseconds(JSON_LITERAL(to, "\"at\":"), facts->at), ",");
    if (facts->joins) to = JSON_LITERAL(to, "\"joins\":1,");
    if (!facts->use_count) return to;
    to = JSON_LITERAL(to, "\"uses\":[");
    for (const DataUse *use = facts->uses; use < facts->uses + facts->use_count; use++) {
        to = JSON_LITERAL(json_number(to, use->data), ",");
        to = JSON_LITERAL(json_small_number(to, (unsigned)use->sharing), ",");
        to = JSON_LITERAL(json_number(to, use->position), ",");
        to = JSON_LITERAL(json_number(to, use->bytes), ",");
    }
    if (UNLIKELY(facts->has_blocks)) {
        to = JSON_LITERAL(to - 1, "],\"pitches\":[");
        for (const DataUse *use = facts->uses; use < facts->uses + facts->use_count; use++) {
            to = JSON_LITERAL(json_number(to, use->pitch.row), ",");
            to = JSON_LITERAL(json_number(to, use->pitch.plane), ",");
        }
    }
    return JSON_LITERAL(to - 1, "],");
}

/* Writes nothing if there are none. */
static char *write_args(char *start, const EventArg *args, const Facts *facts) {
    char *to = JSON_LITERAL(start, ",\"args\":{");
    for (const EventArg *arg = args; arg && arg->name; arg++) {
        to = JSON_LITERAL(json_string(to, arg->name), ":");
        to = JSON_LITERAL(arg->text ? json_string(to, arg->text) : json_number(to, arg->number), ",");
    }
    if (facts) to = write_facts(to, facts);
    return to[-1] == ',' ? JSON_LITERAL(to - 1, "}") : start;
}

ALWAYS_INLINE void finish(Events *events, char *to) {
    *to++ = '}';
    events->bytes = (size_t)(to - events->text);
}

void events_metadata(Events *events, const char *name, unsigned lane, const EventArg *args) {
    char *to = json_string(JSON_LITERAL(begin(events), ",\n{\"ph\":\"M\",\"name\":"), name);
    finish(events, write_args(write_lane(to, lane), args, NULL));
}

/* Its scope is the process, since Perfetto would take one of a thread for a slice that never ends. */
void events_instant(Events *events, const char *name, unsigned lane, uint64_t time, const EventArg *args,
                    const Facts *facts) {
    char *to = json_string(JSON_LITERAL(begin(events), ",\n{\"ph\":\"i\",\"s\":\"p\",\"name\":"), name);
    finish(events, write_args(write_place(to, lane, time), args, facts));
}

static NEVER_INLINE void cache_gear(Events *events, KnownGear *known, const gears_gear *gear) {
    char quoted[JSON_STRING_ROOM];
    const size_t length = (size_t)(json_string(quoted, gear->name) - quoted);
    *known = (KnownGear){gear, gear->name, .length = length <= sizeof known->quoted ? (uint8_t)length : 0};
    memcpy(known->quoted, quoted, known->length);
    if (!gear->site.file || !gear->site.line) return;
    events_metadata(events, "gear", 0,
                    (EventArg[]){{"name", gear->name, 0},
                                 {"file", gear->site.file, 0},
                                 {"line", NULL, (uint64_t)gear->site.line},
                                 {0}});
}

static const KnownGear *find_gear(Events *events, const gears_gear *gear) {
    ASSUME(gear);
    if (UNLIKELY(!events->gears)) events->gears = memory_new(KNOWN_GEARS * sizeof(KnownGear));
    size_t index = scatter((uintptr_t)gear) >> 40;
    KnownGear *known = &events->gears[index % KNOWN_GEARS];
    for (unsigned probes = 0; known->gear && known->gear != gear && probes < PROBES; probes++)
        known = &events->gears[++index % KNOWN_GEARS];
    if (UNLIKELY(known->gear != gear || known->name != gear->name)) cache_gear(events, known, gear);
    return known;
}

ALWAYS_INLINE char *write_title(char *to, const KnownGear *known, const Slice *slice) {
    if (known && known->length)
        to = (char *)memcpy(to, known->quoted, sizeof known->quoted) + known->length;
    else
        to = json_string(to, known ? known->name : slice->name);
    if (slice->kind == SLICE_GEAR) return to;
    return JSON_LITERAL(write_word(JSON_LITERAL(to, ",\"cat\":\""), &slice_words[slice->kind]), "\"");
}

/* "bp" binds the head to the slice around it, and not to the next one. */
void events_flow(Events *events, ArrowTail end, bool is_start, uint64_t id) {
    char *to = begin(events);
    to = is_start ? JSON_LITERAL(to, ",\n{\"ph\":\"s\",\"name\":\"")
                  : JSON_LITERAL(to, ",\n{\"ph\":\"f\",\"bp\":\"e\",\"name\":\"");
    to = json_number(JSON_LITERAL(write_word(to, &arrow_words[end.kind]), "\",\"id\":"), id);
    finish(events, write_place(to, end.lane, end.time));
}

uint64_t events_new_id(Events *events) {
    if (UNLIKELY(!events->ids_left)) {
        events->next_id = atomic_fetch_add(&ids_taken, IDS_AT_ONCE) + 1;
        events->ids_left = IDS_AT_ONCE;
    }
    events->ids_left--;
    return events->next_id++ * event_settings.rank_count + event_settings.rank;
}

/* The origin may be in an earlier file, if the runtime has been restarted. */
static void write_arrow(Events *events, const Slice *slice) {
    const ArrowTail tail = slice->origin, head = {slice->start + INSET, slice->lane, tail.kind};
    if (!tail.lane || tail.time >= head.time || tail.time < event_settings.file_began) return;
    const uint64_t id = events_new_id(events);
    events_flow(events, tail, true, id);
    events_flow(events, head, false, id);
}

/* Perfetto binds an arrow to the last slice that began and has had no end event. So a nested slice needs one,
 * or it would get the later arrows of the slice around it. */
void events_slice(Events *events, const Slice *slice, const EventArg *args) {
    const KnownGear *known = slice->name ? NULL : find_gear(events, slice->gear);
    write_arrow(events, slice);
    char *to = begin(events);
    to = slice->is_nested ? JSON_LITERAL(to, ",\n{\"ph\":\"B\",\"name\":")
                          : JSON_LITERAL(to, ",\n{\"ph\":\"X\",\"name\":");
    to = write_place(write_title(to, known, slice), slice->lane, slice->start);
    if (!slice->is_nested) to = json_microseconds(JSON_LITERAL(to, ",\"dur\":"), slice->end - slice->start);
    to = write_args(to, args, &slice->facts);
    if (slice->is_nested) to = write_place(JSON_LITERAL(to, "},\n{\"ph\":\"E\""), slice->lane, slice->end);
    finish(events, to);
}

static NEVER_INLINE void name_lane(Events *events, unsigned lane) {
    char name[32];
    if (lane < LANE_THREADS)
        snprintf(name, sizeof name, "worker %u", lane - 1);
    else if (lane < LANE_BLOCKING)
        snprintf(name, sizeof name, "thread %u", lane - LANE_THREADS);
    else
        snprintf(name, sizeof name, "blocking %u", lane - LANE_BLOCKING);
    is_lane_named[lane] = true;
    events_metadata(events, "thread_name", lane, (EventArg[]){{"name", name, 0}, {0}});
}

void events_name_lane(Events *events, unsigned lane) {
    if (UNLIKELY(!atomic_load_explicit(&is_lane_named[lane], memory_order_relaxed))) name_lane(events, lane);
}

void events_forget_lanes(void) {
    for (unsigned lane = 0; lane < LANE_END; lane++)
        if (is_lane_named[lane]) is_lane_named[lane] = false;
}
