/* The page: page/page.html, with its style, its scripts and the trace in place of its {{marks}}. The figures
 * go in as JSON, and the slices and arrows as packed numbers, which page/model.js unpacks. */
#include "model.h"
#include "trace/json.h"

#include <inttypes.h>

extern const char page_html[], page_css[], page_js[];

/* Each character holds five bits of a number, lowest first, and whether more follow. None is special in HTML.
 */
static void pack(uint64_t number, FILE *out) {
    for (; number >= 32; number >>= 5) putc_unlocked((int)('_' + number % 32), out);
    putc_unlocked((int)('?' + number), out);
}

static void pack_signed(int64_t number, FILE *out) {
    pack(number < 0 ? 2 * (uint64_t)-number - 1 : 2 * (uint64_t)number, out);
}

static void pack_remark(const Remark *remark, FILE *out) {
    pack(remark->failure, out);
    pack(remark->subject, out);
    pack((uint64_t)remark->bytes, out);
    pack((uint64_t)remark->first, out);
    pack((uint64_t)remark->count, out);
    pack(remark->is_unfinished, out);
}

static void pack_arrows(const Trace *trace, uint32_t target, uint32_t last_source[ARROW_KINDS], FILE *out) {
    pack(trace->first_arrow[target + 1] - trace->first_arrow[target], out);
    for (uint32_t index = trace->first_arrow[target]; index < trace->first_arrow[target + 1]; index++) {
        const Arrow *arrow = &trace->arrows.items[index];
        pack(2U * arrow->kind + arrow->is_critical, out);
        pack_signed((int64_t)arrow->from.slice - last_source[arrow->kind], out);
        last_source[arrow->kind] = arrow->from.slice;
        if (arrow_leaves_midway(arrow->kind))
            pack_signed(trace->slices.items[target].start - arrow->from.time, out);
        if (arrow->kind == ARROW_PUT) pack(arrow->key, out);
    }
}

static void write_packed(const Trace *trace, FILE *out) {
    uint32_t last_source[ARROW_KINDS] = {0};
    int64_t time = 0;
    for (uint32_t index = 0; index < trace->slices.count; index++) {
        const Slice *slice = &trace->slices.items[index];
        pack_signed(slice->start - time, out);
        pack((uint64_t)(slice->end - slice->start), out);
        time = slice->end;
        pack(slice->level, out);
        pack(slice->group, out);
        pack(2U * slice->kind + (slice->remark != 0), out);
        if (slice->remark) pack_remark(remark_of(trace, slice), out);
        pack_arrows(trace, index, last_source, out);
    }
    for (uint32_t index = 0; index < trace->path.count; index++) {
        const Step *step = &trace->path.items[index];
        pack(step->slice, out);
        pack((uint64_t)(trace->slices.items[step->slice].end - step->end), out);
        pack((uint64_t)step->work, out);
    }
}

static void write_string(const char *text, bool is_first, FILE *out) {
    char quoted[JSON_STRING_ROOM];
    fprintf(out, "%s%.*s", is_first ? "" : ",", (int)(json_string(quoted, text) - quoted), quoted);
}

static void write_texts(const Trace *trace, FILE *out) {
    fputs("\"texts\":[", out);
    for (uint32_t text = 0; text < trace->texts.entries.count; text++)
        write_string(text_of(trace, text), !text, out);
    fputs("],\n\"files\":[", out);
    for (uint32_t index = 0; index < trace->inputs.count; index++)
        write_string(trace->inputs.items[index].path, !index, out);
    fputs("],\n\"warnings\":[", out);
    for (uint32_t index = 0; index < trace->warnings.count; index++)
        write_string(text_of(trace, trace->warnings.items[index]), !index, out);
    fputs("],\n\"sliceKinds\":[", out);
    for (unsigned kind = 0; kind < SLICE_KINDS; kind++) write_string(slice_words[kind].text, !kind, out);
    fputs("],\n\"arrowKinds\":[", out);
    for (unsigned kind = 0; kind < ARROW_KINDS; kind++)
        fprintf(out, "%s{\"name\":\"%s\",\"leavesMidway\":%d}", kind ? "," : "", arrow_words[kind].text,
                arrow_leaves_midway(kind));
    fputs("],\n", out);
}

static void write_groups(const Trace *trace, FILE *out) {
    fputs("\"groups\":[", out);
    for (uint32_t index = 0; index < trace->groups.count; index++) {
        const Group *group = &trace->groups.items[index];
        fprintf(out,
                "%s{\"name\":%" PRIu32 ",\"site\":%" PRIu32
                ",\"place\":\"%s\",\"isWork\":%d,\"runs\":%" PRIu64 ",\"failures\":%" PRIu64
                ",\"total\":%.0f,\"longest\":%.0f,\"critical\":%.0f}",
                index ? ",\n" : "", group->name, group->site, place_names[group->place],
                group->place < PLACE_PAUSE, group->runs, group->failures, group->total, group->longest,
                group->critical);
    }
    fputs("],\n", out);
}

static void write_lanes(const Trace *trace, FILE *out) {
    fputs("\"lanes\":[", out);
    for (uint32_t index = 0; index < trace->lanes.count; index++) {
        const Lane *lane = &trace->lanes.items[index];
        const Process *process = &trace->processes.items[lane->process];
        fprintf(out,
                "%s{\"name\":%" PRIu32 ",\"process\":%" PRIu32 ",\"pid\":%" PRId64
                ",\"isWorker\":%d,\"count\":%" PRIu32 ",\"busy\":%.0f}",
                index ? ",\n" : "", lane->name, process->name, process->pid, lane_is_worker(lane),
                lane->end_slice - lane->first_slice, lane->busy);
    }
    fputs("],\n", out);
}

static void write_figures(const Trace *trace, FILE *out) {
    const Summary *summary = &trace->summary;
    fputc('{', out);
    write_texts(trace, out);
    write_groups(trace, out);
    write_lanes(trace, out);
    fprintf(out,
            "\"wall\":%.0f,\"work\":%.0f,\"span\":%.0f,\"idle\":%.0f,\"bytesUp\":%.0f,\"bytesDown\":%.0f,"
            "\"bytesBetweenRanks\":%.0f,\"runs\":%" PRIu64 ",\"workers\":%" PRIu64 ",\"ranks\":%" PRIu32
            ",\"sliceCount\":%" PRIu32 ",\"arrowCount\":%" PRIu32 ",\"stepCount\":%" PRIu32 "}",
            summary->wall, summary->work, summary->span, summary->idle, summary->bytes_up,
            summary->bytes_down, summary->bytes_between_ranks, summary->runs, summary->workers,
            trace->processes.count, trace->slices.count, trace->arrows.count, trace->path.count);
}

static const char *write_until(const char *html, const char *mark, FILE *out) {
    const char *found = strstr(html, mark);
    if (!found) fail("the page has no %s", mark);
    fwrite(html, 1, (size_t)(found - html), out);
    return found + strlen(mark);
}

void write_page(const Trace *trace, FILE *out) {
    const char *html = write_until(page_html, "{{style}}", out);
    fputs(page_css, out);
    html = write_until(html, "{{figures}}", out);
    write_figures(trace, out);
    html = write_until(html, "{{packed}}", out);
    write_packed(trace, out);
    html = write_until(html, "{{script}}", out);
    fputs(page_js, out);
    fputs(html, out);
}
