#include "trace/events.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/json.h"
#include "trace/spool.h"

#include <stdio.h>

enum {
    BUFFER_BYTES = 32 * 1024,
    EVENT_ROOM = 3 * JSON_STRING_ROOM /* a name and two texts */ + 512,
    IDS_AT_ONCE = 1024,
    PROBES = 8
};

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

static char *write_args(char *to, const EventArg *args) {
    to = JSON_LITERAL(to, ",\"args\":{");
    for (const EventArg *arg = args; arg->name; arg++) {
        if (arg != args) *to++ = ',';
        to = JSON_LITERAL(json_string(to, arg->name), ":");
        to = arg->text ? json_string(to, arg->text) : json_number(to, arg->number);
    }
    return JSON_LITERAL(to, "}");
}

ALWAYS_INLINE void finish(Events *events, char *to, const EventArg *args) {
    if (args) to = write_args(to, args);
    *to++ = '}';
    events->bytes = (size_t)(to - events->text);
}

void events_metadata(Events *events, const char *name, unsigned lane, const EventArg *args) {
    char *to = json_string(JSON_LITERAL(begin(events), ",\n{\"ph\":\"M\",\"name\":"), name);
    finish(events, write_lane(to, lane), args);
}

/* Its scope is the process, since Perfetto would take one of a thread for a slice that never ends. */
void events_instant(Events *events, const char *name, unsigned lane, uint64_t time, const EventArg *args) {
    char *to = json_string(JSON_LITERAL(begin(events), ",\n{\"ph\":\"i\",\"s\":\"p\",\"name\":"), name);
    finish(events, write_place(to, lane, time), args);
}

static NEVER_INLINE void learn(Events *events, KnownGear *known, const gears_gear *gear) {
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

static const KnownGear *know(Events *events, const gears_gear *gear) {
    ASSUME(gear);
    if (UNLIKELY(!events->gears)) events->gears = memory_new(KNOWN_GEARS * sizeof(KnownGear));
    size_t index = scatter((uintptr_t)gear) >> 40;
    KnownGear *known = &events->gears[index % KNOWN_GEARS];
    for (unsigned probes = 0; known->gear && known->gear != gear && probes < PROBES; probes++)
        known = &events->gears[++index % KNOWN_GEARS];
    if (UNLIKELY(known->gear != gear || known->name != gear->name)) learn(events, known, gear);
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

/* Perfetto binds an arrow to the last slice that began and has had no end event. So a nested slice needs one,
 * or it would get the later arrows of the slice around it. */
void events_slice(Events *events, const Slice *slice, const EventArg *args) {
    const KnownGear *known = slice->name ? NULL : know(events, slice->gear);
    char *to = begin(events);
    to = slice->is_nested ? JSON_LITERAL(to, ",\n{\"ph\":\"B\",\"name\":")
                          : JSON_LITERAL(to, ",\n{\"ph\":\"X\",\"name\":");
    to = write_place(write_title(to, known, slice), slice->lane, slice->start);
    if (!slice->is_nested) {
        finish(events, json_microseconds(JSON_LITERAL(to, ",\"dur\":"), slice->end - slice->start), args);
        return;
    }
    if (args) to = write_args(to, args);
    finish(events, write_place(JSON_LITERAL(to, "},\n{\"ph\":\"E\""), slice->lane, slice->end), NULL);
}

/* "bp" binds the head to the slice around it, and not to the next one. */
#define START_OF_TAIL ",\n{\"ph\":\"s\",\"name\":\""
#define START_OF_HEAD ",\n{\"ph\":\"f\",\"bp\":\"e\",\"name\":\""

ALWAYS_INLINE char *write_identity(char *to, ArrowKind kind, uint64_t id) {
    return json_number(JSON_LITERAL(write_word(to, &arrow_words[kind]), "\",\"id\":"), id);
}

void events_half_arrow(Events *events, Source end, bool is_start, uint64_t id) {
    char *to = begin(events);
    to = is_start ? JSON_LITERAL(to, START_OF_TAIL) : JSON_LITERAL(to, START_OF_HEAD);
    finish(events, write_place(write_identity(to, end.arrow, id), end.lane, end.time), NULL);
}

ALWAYS_INLINE uint64_t next_id(Events *events) {
    if (UNLIKELY(!events->ids_left)) {
        events->next_id = atomic_fetch_add(&ids_taken, IDS_AT_ONCE) + 1;
        events->ids_left = IDS_AT_ONCE;
    }
    events->ids_left--;
    return events->next_id++ * event_settings.rank_count + event_settings.rank;
}

/* Arrows to one slice come together, so the place of the last head is kept as text. */
void events_arrow(Events *events, Source from, unsigned lane, uint64_t time) {
    if (from.time >= time || from.time < event_settings.file_began) return;
    if (events->head.time != time || events->head.lane != lane) {
        events->head.time = time;
        events->head.lane = lane;
        events->head.length = (unsigned)(write_place(events->head.text, lane, time) - events->head.text);
    }
    const uint64_t id = next_id(events);
    char *to = write_identity(JSON_LITERAL(begin(events), START_OF_TAIL), from.arrow, id);
    to = write_identity(JSON_LITERAL(write_place(to, from.lane, from.time), "}" START_OF_HEAD), from.arrow,
                        id);
    finish(events, (char *)memcpy(to, events->head.text, sizeof events->head.text) + events->head.length,
           NULL);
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
