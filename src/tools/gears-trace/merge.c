/* One Trace Event file from one or more, with the derived arrows added. Only the times of the events change.
 */
#include "events.h"
#include "model.h"
#include "trace/json.h"

#include <inttypes.h>

typedef struct Merger {
    FILE *out;
    int64_t shift;
} Merger;

static void copy(const char *from, const char *to, FILE *out) {
    fwrite_unlocked(from, 1, (size_t)(to - from), out);
}

static void write_time(int64_t time, FILE *out) {
    char text[32] = "-";
    copy(text, json_microseconds(text + (time < 0), (uint64_t)(time < 0 ? -time : time)), out);
}

static void copy_event(const Event *event, void *argument) {
    Merger *merger = argument;
    const Token whole = event->whole, ts = event->ts;
    if (token_is(event->ph, "M") && token_is(event->name, "gears_clock")) return;
    fputs(",\n", merger->out);
    if (ts.start) {
        copy(whole.start, ts.start, merger->out);
        write_time(event_time(event, ts, "ts") + merger->shift, merger->out);
    }
    copy(ts.start ? ts.start + ts.bytes : whole.start, whole.start + whole.bytes, merger->out);
}

static void write_flow(const Trace *trace, const Arrow *arrow, bool is_start, uint64_t id, FILE *out) {
    const Moment *end = is_start ? &arrow->from : &arrow->to;
    const Lane *lane = &trace->lanes.items[end->lane];
    fprintf(out,
            ",\n{\"ph\":%s,\"name\":\"%s\",\"id\":%" PRIu64 ",\"pid\":%" PRId64 ",\"tid\":%" PRId64
            ",\"ts\":",
            is_start ? "\"s\"" : "\"f\",\"bp\":\"e\"", arrow_words[arrow->kind].text, id,
            trace->processes.items[lane->process].pid, lane->tid);
    const bool is_midway = is_start && arrow_leaves_midway(arrow->kind);
    write_time(trace->start + (is_midway ? end->time : trace->slices.items[end->slice].start + INSET), out);
    fputc('}', out);
}

void write_merged(const Trace *trace, FILE *out) {
    Merger merger = {.out = out};
    fputs("[{\"ph\":\"M\",\"name\":\"gears_merged\",\"pid\":1,\"tid\":0,\"args\":{}}", out);
    for (uint32_t index = 0; index < trace->inputs.count; index++) {
        merger.shift = trace->inputs.items[index].shift;
        events_each(trace->inputs.items[index].path, true, copy_event, &merger);
    }
    uint64_t id = trace->last_arrow_id;
    for (uint32_t index = 0; index < trace->arrows.count; index++) {
        if (!trace->arrows.items[index].is_derived) continue;
        write_flow(trace, &trace->arrows.items[index], true, ++id, out);
        write_flow(trace, &trace->arrows.items[index], false, id, out);
    }
    fputs("\n]\n", out);
}
