/* From the events of some files to slices and arrows. */
#include "events.h"
#include "model.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

enum { MOST_WORKERS = LANE_THREADS - 1, MOST_LANES = 1000000 };

const char *const place_names[] = {"cpu", "device", "transfer", "runtime", "pause", "program"};

typedef struct Site {
    uint32_t name, site;
} Site;

typedef struct Reader {
    Trace *trace;
    Dictionary processes, lanes, groups, subjects;
    LIST(uint32_t) open; /* for each lane, the slice whose "E" comes next, or NONE */
    LIST(Site) sites;
    uint32_t input;
    int64_t rank_count;
    int64_t unended_count; /* of the ranks in this input */
    uint64_t foreign_count;
    bool has_forgotten;
    bool is_merged; /* this input has its derived arrows already */
} Reader;

void trace_warn(Trace *trace, const char *format, ...) {
    char message[MOST_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "gears-trace: warning: %s\n", message);
    *APPEND(trace->warnings) = dictionary_number(&trace->texts, message, strlen(message));
}

static uint32_t text_number(Reader *reader, Token token) {
    char text[MOST_TEXT_BYTES];
    return dictionary_number(&reader->trace->texts, text, token_text(token, text));
}

static uint32_t process_number(Reader *reader, const Event *event) {
    Trace *trace = reader->trace;
    const int64_t pid = event_number(event, event->pid, "pid");
    uint32_t number = trace->processes.count - 1;
    if (number == NONE || trace->processes.items[number].pid != pid)
        number = dictionary_number(&reader->processes, &pid, sizeof pid);
    if (number == trace->processes.count)
        *APPEND(trace->processes) = (Process){.pid = pid, .input = reader->input};
    const uint32_t input = trace->processes.items[number].input;
    if (input != reader->input)
        scanner_fail(event->scanner, event->whole.start,
                     "this rank is also in %s; give one file for each rank of one run",
                     trace->inputs.items[input].path);
    return number;
}

static uint32_t add_lane(Reader *reader, uint32_t process, int64_t tid) {
    const int64_t key[] = {process, tid};
    const uint32_t number = dictionary_number(&reader->lanes, key, sizeof key);
    if (number == reader->trace->lanes.count) {
        *APPEND(reader->trace->lanes) = (Lane){.tid = tid, .process = process};
        *APPEND(reader->open) = NONE;
    }
    return number;
}

static uint32_t checked_lane(Reader *reader, const Event *event, uint32_t process, int64_t tid) {
    const uint32_t number = add_lane(reader, process, tid);
    if (number >= MOST_LANES)
        scanner_fail(event->scanner, event->whole.start, "there are over %d threads", MOST_LANES);
    return number;
}

static uint32_t lane_number(Reader *reader, const Event *event) {
    return checked_lane(reader, event, process_number(reader, event), event_number(event, event->tid, "tid"));
}

static Moment moment_of(Reader *reader, const Event *event) {
    return (Moment){event_time(event, event->ts, "ts"), lane_number(reader, event), NONE};
}

/* A name that is not in the list counts as the first. */
static uint8_t word_number(Token token, const Word *words, unsigned count) {
    for (unsigned number = 1; token.start && number < count; number++)
        if (token.bytes == words[number].length && token_is(token, words[number].text))
            return (uint8_t)number;
    return 0;
}

static uint32_t group_number(Reader *reader, uint32_t name, SliceKind kind) {
    static const Place places[SLICE_KINDS] = {
        [SLICE_RUNTIME] = PLACE_RUNTIME,   [SLICE_KERNEL] = PLACE_DEVICE,   [SLICE_UPLOAD] = PLACE_TRANSFER,
        [SLICE_DOWNLOAD] = PLACE_TRANSFER, [SLICE_MESSAGE] = PLACE_RUNTIME, [SLICE_THREAD] = PLACE_PROGRAM,
        [SLICE_PAUSE] = PLACE_PAUSE};
    const uint32_t key[] = {name, places[kind]}, number = dictionary_number(&reader->groups, key, sizeof key);
    if (number == reader->trace->groups.count)
        *APPEND(reader->trace->groups) = (Group){.name = name, .place = places[kind]};
    return number;
}

static int64_t count_argument(const Event *event, const char *name) {
    const Token token = event_argument(event, name);
    const int64_t count = event_number(event, token, name);
    if (count < 0) scanner_fail(event->scanner, token.start, "\"%s\" is negative", name);
    return count;
}

static uint32_t add_remark(Reader *reader, const Event *event, SliceKind kind) {
    Remark remark = {.is_unfinished = event_argument(event, "unfinished").start,
                     .subject = text_number(reader, event_argument(event, "for"))};
    const Token failure = event_argument(event, "failed");
    if (failure.start)
        remark.failure = text_number(reader, failure.bytes ? failure : (Token){"failed", 6, true});
    if (kind >= SLICE_UPLOAD && kind <= SLICE_MESSAGE) remark.bytes = count_argument(event, "bytes");
    if (kind == SLICE_LOOP) remark.count = count_argument(event, "indices");
    if (kind == SLICE_CHUNK) {
        remark.first = count_argument(event, "first");
        const int64_t end = count_argument(event, "end");
        remark.count = end > remark.first ? end - remark.first : 0;
    }
    *APPEND(reader->trace->remarks) = remark;
    return reader->trace->remarks.count;
}

/* ---- Facts ---- */

static Fact *add_fact(Reader *reader, Moment moment, FactKind kind, int64_t id) {
    static const FactKind namespaces[] = {
        [FACT_TASK] = FACT_TASK, [FACT_AFTER] = FACT_TASK, [FACT_CALL] = FACT_CALL, [FACT_END] = FACT_CALL};
    static Fact unused;
    if (reader->is_merged) return &unused;
    const int64_t key[] = {id,
                           (int64_t)reader->trace->lanes.items[moment.lane].process << 8 | namespaces[kind]};
    Fact *fact = APPEND(reader->trace->facts);
    *fact = (Fact){moment, .subject = dictionary_number(&reader->subjects, key, sizeof key), .kind = kind};
    return fact;
}

/* A block of very many rows counts as its span, since it is replayed row by row. */
static Pitch read_pitch(const Event *event, Token *rest, int64_t bytes) {
    enum { MOST_RUNS = 1 << 16 };
    if (!rest->start) return NO_PITCH;
    Block block = {.bytes = (size_t)bytes};
    block.pitch.row = (size_t)token_next_count(event->scanner, rest, "pitches");
    block.pitch.plane = (size_t)token_next_count(event->scanner, rest, "pitches");
    if (!block.pitch.row || block.pitch.plane % block.pitch.row) return NO_PITCH;
    const Shape shape = block_shape(&block);
    return shape.rows <= MOST_RUNS / shape.planes ? block.pitch : NO_PITCH;
}

static void read_uses(Reader *reader, const Event *event, Moment moment, FactKind kind) {
    Token pitches = event_argument(event, "pitches");
    for (Token rest = event_argument(event, "uses"); rest.start;) {
        int64_t numbers[4];
        for (int at = 0; at < 4; at++) numbers[at] = token_next_count(event->scanner, &rest, "uses");
        Fact *use = add_fact(reader, moment, kind, numbers[0]);
        use->sharing = (uint8_t)numbers[1];
        use->value = numbers[2];
        use->bytes = numbers[3] ? numbers[3] : 1;
        use->pitch = read_pitch(event, &pitches, use->bytes);
    }
}

/* Gives how many of the slice's arguments are facts. */
static unsigned read_facts(Reader *reader, const Event *event, Moment start) {
    const Moment inside = {start.time + INSET, start.lane, NONE};
    unsigned others = 0;
    for (unsigned index = 0; index < event->argument_count; index++) {
        const Token name = event->argument_names[index];
        if (token_is(name, "uses"))
            read_uses(reader, event, inside, FACT_USE);
        else if (token_is(name, "joins"))
            add_fact(reader, inside, FACT_JOINS, 0);
        else if (token_is(name, "task"))
            add_fact(reader, inside, FACT_TASK, count_argument(event, "task"));
        else if (token_is(name, "call"))
            add_fact(reader, inside, FACT_CALL, count_argument(event, "call"));
        else if (token_is(name, "at"))
            add_fact(reader, inside, FACT_AT, 0)->value =
                event_time(event, event->arguments[index], "at") - inside.time;
        else
            others += !token_is(name, "pitches");
    }
    return event->argument_count - others;
}

static void read_instant(Reader *reader, const Event *event) {
    static const struct {
        const char *name, *subject;
        FactKind kind;
    } instants[] = {{"put", "data", FACT_PUT},
                    {"take", "data", FACT_TAKE},
                    {"peek", "data", FACT_PEEK},
                    {"after", "task", FACT_AFTER},
                    {"end", "call", FACT_END}};
    if (token_is(event->name, "put"))
        *APPEND(reader->trace->puts) =
            (Put){moment_of(reader, event), text_number(reader, event_argument(event, "key"))};
    if (token_is(event->name, "uses")) read_uses(reader, event, moment_of(reader, event), FACT_USE);
    if (token_is(event->name, "release")) read_uses(reader, event, moment_of(reader, event), FACT_RELEASE);
    for (size_t at = 0; at < sizeof instants / sizeof *instants; at++)
        if (token_is(event->name, instants[at].name) && event_argument(event, instants[at].subject).start)
            add_fact(reader, moment_of(reader, event), instants[at].kind,
                     count_argument(event, instants[at].subject))
                ->value = count_argument(event, "hash");
}

/* ---- Slices and arrows ---- */

static Slice *add_slice(Reader *reader, const Event *event) {
    const Moment start = moment_of(reader, event);
    const SliceKind kind = word_number(event->cat, slice_words, SLICE_KINDS);
    const bool has_remark = read_facts(reader, event, start) < event->argument_count;
    Slice *slice = APPEND(reader->trace->slices);
    *slice = (Slice){.start = start.time,
                     .end = start.time,
                     .lane = start.lane,
                     .group = group_number(reader, text_number(reader, event->name), kind),
                     .remark = has_remark ? add_remark(reader, event, kind) : 0,
                     .kind = kind};
    return slice;
}

static void read_complete(Reader *reader, const Event *event) {
    const int64_t duration = event_time(event, event->dur, "dur");
    if (duration < 0) scanner_fail(event->scanner, event->dur.start, "\"dur\" is negative");
    add_slice(reader, event)->end += duration;
}

static void read_begin(Reader *reader, const Event *event) {
    Slice *slice = add_slice(reader, event);
    slice->outer = reader->open.items[slice->lane];
    reader->open.items[slice->lane] = reader->trace->slices.count - 1;
}

static void read_end(Reader *reader, const Event *event) {
    const Moment end = moment_of(reader, event);
    uint32_t *open = &reader->open.items[end.lane];
    if (*open == NONE || end.time < reader->trace->slices.items[*open].start)
        scanner_fail(event->scanner, event->whole.start, "nothing has begun that could end here");
    reader->trace->slices.items[*open].end = end.time;
    *open = reader->trace->slices.items[*open].outer;
}

static void read_half(Reader *reader, const Event *event, bool is_start) {
    Trace *trace = reader->trace;
    if (!event->id.start) scanner_fail(event->scanner, event->whole.start, "the arrow has no \"id\"");
    const Half half = {moment_of(reader, event), (uint64_t)event_number(event, event->id, "id"),
                       word_number(event->name, arrow_words, ARROW_KINDS), is_start};
    if (half.id > trace->last_arrow_id) trace->last_arrow_id = half.id;
    const Half *last = trace->halves.count ? &trace->halves.items[trace->halves.count - 1] : NULL;
    if (is_start || !last || !last->is_start || last->id != half.id || last->kind != half.kind) {
        *APPEND(trace->halves) = half;
        return;
    }
    *APPEND(trace->arrows) = (Arrow){.from = last->moment, .to = half.moment, .kind = half.kind};
    trace->halves.count--;
}

static void read_site(Reader *reader, const Event *event) {
    char text[MOST_TEXT_BYTES + 32];
    size_t bytes = token_text(event_argument(event, "file"), text);
    bytes += (size_t)sprintf(text + bytes, ":%" PRId64, count_argument(event, "line"));
    const uint32_t site = dictionary_number(&reader->trace->texts, text, bytes);
    *APPEND(reader->sites) = (Site){text_number(reader, event_argument(event, "name")), site};
}

/* A worker that never ran a gear still has a lane, and is idle. */
static void read_workers(Reader *reader, const Event *event) {
    const uint32_t number = process_number(reader, event);
    const int64_t count = count_argument(event, "count");
    if (count > MOST_WORKERS) scanner_fail(event->scanner, event->whole.start, "there are too many workers");
    for (Process *process = &reader->trace->processes.items[number]; process->workers < count;)
        checked_lane(reader, event, number, ++process->workers);
}

static void read_first(Reader *reader, const Event *event) {
    const int64_t version = count_argument(event, "version");
    if (version > FORMAT_VERSION)
        scanner_fail(event->scanner, event_argument(event, "version").start,
                     "the trace has format version %" PRId64
                     ", but this gears-trace reads only up to version %d; "
                     "use that of a newer Gears",
                     version, FORMAT_VERSION);
    reader->rank_count = count_argument(event, "ranks");
    reader->unended_count++;
}

static void read_last(Reader *reader, const Event *event) {
    const double lost = (double)count_argument(event, "lost");
    reader->unended_count--;
    if (lost)
        trace_warn(reader->trace,
                   "threads waited %s in all for the trace to be written, which its times include",
                   show_time(lost).text);
}

/* Only version 1 has the event, which it repeats at each flush. */
static void warn_of_forgetting(Reader *reader) {
    if (reader->has_forgotten) return;
    reader->has_forgotten = true;
    trace_warn(reader->trace,
               "there were too many sections to remember, so arrows from the oldest may be missing");
}

static void read_metadata(Reader *reader, const Event *event) {
    Trace *trace = reader->trace;
    Input *input = &trace->inputs.items[reader->input];
    const Token name = event->name;
    if (token_is(name, "thread_name")) {
        const uint32_t lane = lane_number(reader, event);
        trace->lanes.items[lane].name = text_number(reader, event_argument(event, "name"));
    } else if (token_is(name, "process_name")) {
        const uint32_t process = process_number(reader, event);
        trace->processes.items[process].name = text_number(reader, event_argument(event, "name"));
    } else if (token_is(name, "gears_trace")) {
        read_first(reader, event);
    } else if (token_is(name, "gears_clock")) {
        input->origin = event_number(event, event_argument(event, "origin"), "origin");
        input->has_origin = true;
    } else if (token_is(name, "gears_workers")) {
        read_workers(reader, event);
    } else if (token_is(name, "gear")) {
        read_site(reader, event);
    } else if (token_is(name, "gears_forgot")) {
        warn_of_forgetting(reader);
    } else if (token_is(name, "gears_merged")) {
        reader->is_merged = true;
    } else if (token_is(name, "gears_end")) {
        read_last(reader, event);
    }
}

static void read_event(const Event *event, void *argument) {
    Reader *reader = argument;
    const int phase = event->ph.bytes == 1 ? *event->ph.start : '?';
    switch (phase) {
    case 'X': read_complete(reader, event); break;
    case 'B': read_begin(reader, event); break;
    case 'E': read_end(reader, event); break;
    case 's': read_half(reader, event, true); break;
    case 'f': read_half(reader, event, false); break;
    case 'M': read_metadata(reader, event); break;
    case 'i': read_instant(reader, event); break;
    default: reader->foreign_count++;
    }
    /* A merged file moves every time, so each must be sound. */
    if (event->ts.start && !strchr("XBEsf", phase)) event_time(event, event->ts, "ts");
}

static void read_input(Reader *reader, const char *path) {
    reader->input = reader->trace->inputs.count;
    *APPEND(reader->trace->inputs) = (Input){.path = path};
    reader->unended_count = 0;
    reader->foreign_count = 0;
    reader->is_merged = false;
    const bool is_whole = events_each(path, false, read_event, reader);
    if (!is_whole || reader->unended_count > 0)
        trace_warn(reader->trace, "%s: the program had not ended, so its last gears are missing", path);
    if (reader->foreign_count)
        trace_warn(reader->trace,
                   "%s: %" PRIu64 " events are of kinds that Gears does not write, and are left out", path,
                   reader->foreign_count);
}

static void align_inputs(Trace *trace) {
    Input *first = trace->inputs.items, *end = first + trace->inputs.count;
    int64_t earliest = INT64_MAX;
    for (const Input *input = first; input < end; input++)
        if (input->has_origin && input->origin < earliest) earliest = input->origin;
    for (Input *input = first; input < end; input++)
        input->shift = input->has_origin ? input->origin - earliest : 0;
}

static void name_the_rest(Reader *reader) {
    Trace *trace = reader->trace;
    uint32_t *sites = allocate(trace->texts.entries.count, sizeof *sites);
    for (uint32_t index = 0; index < reader->sites.count; index++)
        sites[reader->sites.items[index].name] = reader->sites.items[index].site;
    for (uint32_t index = 0; index < trace->groups.count; index++)
        trace->groups.items[index].site = sites[trace->groups.items[index].name];
    free(sites);
    for (uint32_t index = 0; index < trace->lanes.count; index++) {
        Lane *lane = &trace->lanes.items[index];
        char name[32];
        const bool is_worker = lane->tid > 0 && lane->tid <= trace->processes.items[lane->process].workers;
        const int bytes =
            sprintf(name, is_worker ? "worker %" PRId64 : "tid %" PRId64, lane->tid - is_worker);
        if (!lane->name) lane->name = dictionary_number(&trace->texts, name, (size_t)bytes);
    }
}

void trace_read(Trace *trace, char *const *paths, size_t count) {
    static Reader reader;
    reader.trace = trace;
    dictionary_number(&trace->texts, "", 0);
    for (size_t index = 0; index < count; index++) read_input(&reader, paths[index]);
    if (trace->processes.count < reader.rank_count)
        trace_warn(trace, "the run had %" PRId64 " ranks, and only %" PRIu32 " are here", reader.rank_count,
                   trace->processes.count);
    trace->subject_count = reader.subjects.entries.count;
    dictionary_free(&reader.subjects);
    align_inputs(trace);
    name_the_rest(&reader);
}
