#include "trace/device_slices.h"

#include "trace/recorder.h"
#include "trace/trace.h"

#include <stdio.h>
#include <string.h>

enum { COMMANDS = TRACE_DOWNLOAD + 1, ROWS = 64, RECENT_LAUNCHES = 4096 };

typedef struct Landed {
    uint64_t ticket;
    Source source;
} Landed;

/* Nothing is taken under the lock. */
static struct {
    SpinLock lock;
    uint64_t tickets;
    uint64_t busy_until[COMMANDS][ROWS]; /* 0 for a row that has no name yet */
    char name[128];
    Landed recent[RECENT_LAUNCHES];
} device;

/* One call's commands may end on several threads. It is taken before any other. */
static SpinLock command_lock;

void device_slices_reset(void) {
    spin_unlock(&command_lock);
    spin_unlock(&device.lock);
    memset(device.busy_until, 0, sizeof device.busy_until);
}

void trace_name_device(const char *name) {
    spin_lock(&device.lock);
    snprintf(device.name, sizeof device.name, "%s", name);
    spin_unlock(&device.lock);
}

Source launches_find(Source ticket) {
    spin_lock(&device.lock);
    const Landed landed = device.recent[ticket.time % RECENT_LAUNCHES];
    spin_unlock(&device.lock);
    return landed.ticket == ticket.time ? source_with(landed.source, ticket.arrow) : (Source){0};
}

static void set_front(Note *note, Sources *found) {
    NoteExtra *extra = note_extra(note);
    extra->has_front = true;
    if (note->origin.lane) sources_include(found, note->origin);
    for (unsigned at = 0; at < found->count; at++) sources_include(&extra->front, sources_items(found)[at]);
}

void trace_launch_begin(Call *call) {
    spin_lock(&device.lock);
    const Source ticket = {.time = ++device.tickets, .lane = LANE_TICKET};
    spin_unlock(&device.lock);
    Note *note = note_of(call);
    Sources *found = &recorder_current()->found;
    const Uses uses = uses_of_call(call);
    note_gather(note, &uses, ticket, found);
    uses_leave(&uses, ticket, ticket);
    set_front(note, found);
    note->extra->self = ticket;
}

void trace_launch_end(Call *call) {
    NoteExtra *extra = note_of(call)->extra;
    if (!extra || extra->self.lane != LANE_TICKET) return;
    const Source last = extra->last_command;
    const Uses uses = uses_of_call(call);
    Use use;
    for (unsigned index = 0; index < call->gear->data_count; index++)
        if (uses_get(&uses, index, &use)) history_replace(&use, extra->self, last);
    extra->self = (Source){0};
}

/* For a gear on the host whose data gears are being fetched. */
static void begin_fetch(Call *call) {
    Sources *found = &recorder_current()->found;
    const Uses uses = uses_of_call(call);
    Use use;
    sources_empty(found);
    for (unsigned index = 0; index < call->gear->data_count; index++)
        if (uses_get(&uses, index, &use)) history_peek(&use, found);
    set_front(note_of(call), found);
}

static Sources *front_of(Call *call) {
    NoteExtra *extra = note_extra(note_of(call));
    if (extra->self.arrow == ARROW_LOOP) {
        if (!extra->commands.count) sources_add(&extra->commands, extra->self);
        return &extra->commands;
    }
    if (!extra->has_front) begin_fetch(call);
    return &extra->front;
}

/* Slices of one lane may not overlap, so each takes the first row that is free. Gives whether that is new. */
static bool take_row(Slice *slice, TraceCommand command, char *name, size_t name_size) {
    static const char *const titles[COMMANDS] = {"kernels on", "uploads to", "downloads from"};
    spin_lock(&device.lock);
    uint64_t *rows = device.busy_until[command];
    unsigned row = 0;
    while (row < ROWS - 1 && rows[row] > slice->start + STAMP_STEP) row++;
    const bool is_new = !rows[row];
    if (is_new)
        snprintf(name, name_size, "%s %s", titles[command], *device.name ? device.name : "the device");
    if (slice->start < rows[row]) slice->start = rows[row];
    if (slice->end < slice->start + STAMP_STEP) slice->end = slice->start + STAMP_STEP;
    rows[row] = slice->end + 1;
    spin_unlock(&device.lock);
    slice->lane = LANE_DEVICE + command * ROWS + row;
    return is_new;
}

/* An upload waits only for the host. Any other command waits for all of the front, and takes its place. */
static void advance(Recorder *recorder, OpenSlice *open, Sources *front) {
    const bool is_upload = open->slice.kind == SLICE_UPLOAD;
    Source *items = sources_items(front);
    for (unsigned at = 0; at < front->count; at++)
        if (!is_upload || items[at].lane < LANE_DEVICE) slice_depend(recorder, open, items[at]);
    if (!is_upload) sources_empty(front);
    sources_add(front, slice_source(open, open->slice.end));
}

/* The next kernel may be reported before this launch is over. */
static void publish(NoteExtra *extra, Source command) {
    if (extra->self.lane != LANE_TICKET) return;
    extra->last_command = command;
    spin_lock(&device.lock);
    device.recent[extra->self.time % RECENT_LAUNCHES] = (Landed){extra->self.time, command};
    spin_unlock(&device.lock);
}

static Slice slice_of(const Call *call, TraceCommand command, uint64_t start, uint64_t end) {
    static const char *const names[COMMANDS] = {"(kernel)", "(upload)", "(download)"};
    const uint64_t origin = event_settings.origin;
    return (Slice){.gear = call ? call->gear : NULL,
                   .name = call && command == TRACE_KERNEL ? NULL : names[command],
                   .kind = (SliceKind)(SLICE_KERNEL + command),
                   .start = start > origin ? start - origin : 0,
                   .end = end > origin ? end - origin : 0};
}

void trace_command(Call *call, TraceCommand command, uint64_t start, uint64_t end, size_t bytes) {
    const bool is_kernel = command == TRACE_KERNEL;
    OpenSlice open = {.slice = slice_of(call, command, start, end)};
    spin_lock(&command_lock);
    Sources *front = call ? front_of(call) : NULL;
    char lane_name[sizeof device.name + 32];
    const bool is_new_lane = take_row(&open.slice, command, lane_name, sizeof lane_name);
    Recorder *recorder = recorder_current();
    recorder_lock(recorder);
    if (is_new_lane)
        events_metadata(&recorder->events, "thread_name", open.slice.lane,
                        (EventArg[]){{"name", lane_name, 0}, {0}});
    if (front) advance(recorder, &open, front);
    if (front && command != TRACE_UPLOAD) publish(note_of(call)->extra, slice_source(&open, open.slice.end));
    const EventArg args[] = {
        {"bytes", NULL, bytes}, {call ? "for" : NULL, call ? call->gear->name : NULL, 0}, {0}};
    events_slice(&recorder->events, &open.slice, is_kernel ? NULL : args);
    recorder_unlock(recorder);
    spin_unlock(&command_lock);
}
