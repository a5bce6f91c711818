/* The slices of kernels and transfers, on the device's lanes. */
#include "trace/recorder.h"
#include "trace/trace.h"

#include <stdio.h>
#include <string.h>

enum { COMMANDS = TRACE_DOWNLOAD + 1, ROWS = 64 };

/* The lock also guards the notes of calls that have commands, since one call's may end on several threads. It
 * is taken before a recorder's. */
static struct {
    SpinLock lock;
    uint64_t busy_until[COMMANDS][ROWS]; /* 0 for a row that has no name yet */
    char name[128];
} device;

void trace_forget_device_rows(void) {
    spin_unlock(&device.lock);
    memset(device.busy_until, 0, sizeof device.busy_until);
}

void trace_name_device(const char *name) {
    spin_lock(&device.lock);
    snprintf(device.name, sizeof device.name, "%s", name);
    spin_unlock(&device.lock);
}

/* Later gears may be launched before this one's commands have run, so its place in the order is now. */
void trace_launch_begin(Call *call) { note_of(call)->at = recorder_stamp(recorder_current()); }
void trace_launch_end(Call *call) { note_of(call)->at = 0; }

/* Slices of one lane may not overlap, so each takes the first row that is free. */
static void take_row(Events *events, Slice *slice, TraceCommand command) {
    static const char *const titles[COMMANDS] = {"kernels on", "uploads to", "downloads from"};
    uint64_t *rows = device.busy_until[command];
    unsigned row = 0;
    while (row < ROWS - 1 && rows[row] > slice->start + STAMP_STEP) row++;
    slice->lane = LANE_DEVICE + command * ROWS + row;
    if (!rows[row]) {
        char name[sizeof device.name + 32];
        snprintf(name, sizeof name, "%s %s", titles[command], *device.name ? device.name : "the device");
        events_metadata(events, "thread_name", slice->lane, (EventArg[]){{"name", name, 0}, {0}});
    }
    if (slice->start < rows[row]) slice->start = rows[row];
    if (slice->end < slice->start + STAMP_STEP) slice->end = slice->start + STAMP_STEP;
    rows[row] = slice->end + 1;
}

static void describe(Recorder *recorder, const Call *call, Slice *slice) {
    TraceNote *note = note_of(call);
    if (!note->call) {
        note->call = events_new_id(&recorder->events);
        note_claims(&recorder->events, &slice->facts, call);
    }
    /* What else a call waits for is left to its slice on the host, unless it is a launch and has none. */
    if (note->at) note_describe(&recorder->events, call, slice);
    slice->facts.call = note->call;
    slice->facts.at = note->at ? note->at++ : recorder_stamp(recorder);
    slice->origin = note->is_past_origin ? (ArrowTail){0} : note->origin;
    if (slice->kind != SLICE_UPLOAD) note->is_past_origin = true;
}

void trace_command(Call *call, TraceCommand command, uint64_t start, uint64_t end, size_t bytes) {
    static const char *const names[COMMANDS] = {"(kernel)", "(upload)", "(download)"};
    const uint64_t origin = event_settings.origin;
    Slice slice = {.gear = call ? call->gear : NULL,
                   .name = call && command == TRACE_KERNEL ? NULL : names[command],
                   .kind = (SliceKind)(SLICE_KERNEL + command),
                   .start = start > origin ? start - origin : 0,
                   .end = end > origin ? end - origin : 0};
    const EventArg args[] = {
        {"bytes", NULL, bytes}, {call ? "for" : NULL, call ? call->gear->name : NULL, 0}, {0}};
    spin_lock(&device.lock);
    Recorder *recorder = recorder_lock();
    take_row(&recorder->events, &slice, command);
    if (call) describe(recorder, call, &slice);
    events_slice(&recorder->events, &slice, command == TRACE_KERNEL ? NULL : args);
    recorder_unlock(recorder);
    spin_unlock(&device.lock);
}
