#include "scheduler/observers/stats.h"

#include "base/environment.h"
#include "context/task/rank_hooks.h"
#include "device/device.h"
#include "scheduler/state/run_state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static atomic_size_t past_steals;
static bool is_on;

bool stats_configure(Text *error) {
    is_on = false;
    return environment_switch("GEARS_STATS", &is_on, error);
}

static void add(const gears_gear *gear, Side side, uint64_t runs, uint64_t nanoseconds) {
    if (gear->traits & GEAR_IS_INTERNAL) return;
    Profile *profile = profile_of(gear);
    atomic_fetch_add_explicit(&profile->runs[side], runs, memory_order_relaxed);
    atomic_fetch_add_explicit(&profile->nanoseconds[side], nanoseconds, memory_order_relaxed);
}

/* A body's time leaves out the gears that run within it. */
static void start_timing(Frame *frame) {
    Run *run = CONTAINER_OF(frame, Run, frame);
    run->began_nanoseconds = clock_nanoseconds();
    run->outer_nested_nanoseconds = this_thread->nested_nanoseconds;
    this_thread->nested_nanoseconds = 0;
}

static void stop_timing(const Frame *frame, uint64_t runs) {
    const Run *run = CONTAINER_OF(frame, Run, frame);
    const uint64_t whole = clock_nanoseconds() - run->began_nanoseconds;
    add(frame->context.gear, SIDE_CPU, runs, whole - this_thread->nested_nanoseconds);
    this_thread->nested_nanoseconds = run->outer_nested_nanoseconds + whole;
}

static void end_body(Frame *frame) { stop_timing(frame, 1); }
static void begin_loop(Call *call) { add(call->gear, SIDE_CPU, 1, 0); }
static void leave_loop(Frame *frame) { stop_timing(frame, 0); }
static void add_kernel(const gears_gear *gear, uint64_t nanoseconds) { add(gear, SIDE_GPU, 1, nanoseconds); }

const Observer *stats_observer(void) {
    static const Observer observer = {.body_begin = start_timing,
                                      .body_end = end_body,
                                      .loop_begin = begin_loop,
                                      .loop_enter = start_timing,
                                      .loop_leave = leave_loop,
                                      .kernel_ran = add_kernel};
    return is_on ? &observer : NULL;
}

void stats_add_steals(size_t steals) { past_steals += steals; }

static const char *rank_label(void) { return rank_hooks ? rank_hooks->label() : ""; }

typedef struct StatsTable {
    int width;
    const Profile *first;
} StatsTable;

static void widen_to_name(const Profile *profile, void *argument) {
    StatsTable *table = argument;
    const int length = (int)strlen(profile->name);
    if (length > table->width) table->width = length;
}

/* The calls of one function after `par` have a profile for each place, and share a row. */
static void print_row(const StatsTable *table, const Profile *profile, Side side) {
    uint64_t runs = 0, nanoseconds = 0;
    for (const Profile *other = table->first; other; other = other->next) {
        if (!other->runs[side] || strcmp(other->name, profile->name) != 0) continue;
        if (!runs && other != profile) return;
        runs += other->runs[side];
        nanoseconds += other->nanoseconds[side];
    }
    fprintf(stderr, "gears: %s%-*s  %-5s  %12" PRIu64 "  %12.3f\n", rank_label(), table->width, profile->name,
            side == SIDE_CPU ? "cpu" : "gpu", runs, (double)nanoseconds / 1e6);
}

static void print_gear(const Profile *profile, void *argument) {
    StatsTable *table = argument;
    if (!table->first) table->first = profile;
    for (Side side = SIDE_CPU; side < SIDES; side++)
        if (profile->runs[side]) print_row(table, profile, side);
}

static void print_gears(void) {
    StatsTable table = {(int)strlen("gear"), NULL};
    profile_each(widen_to_name, &table);
    fprintf(stderr, "gears: %s%-*s  place  %12s  %12s\n", rank_label(), table.width, "gear", "tasks", "ms");
    profile_each(print_gear, &table);
}

void stats_print(void) {
    if (!is_on) return;
    print_gears();
    size_t steals = past_steals;
    for (int index = 0; runtime.is_running && index < worker_count(); index++)
        steals += runtime.workers[index]->steals;
    fprintf(stderr, "gears: %s%d workers, %zu steals\n", rank_label(), worker_count(), steals);
    const char *device = device_running_name();
    const DeviceTraffic moved = device_traffic();
    if (device) fprintf(stderr, "gears: %sdevice %s\n", rank_label(), device);
    fprintf(stderr,
            "gears: %s%" PRIu64 " bytes to the device in %" PRIu64 " transfers, %" PRIu64
            " bytes back in %" PRIu64 "\n",
            rank_label(), moved.bytes_up, moved.uploads, moved.bytes_down, moved.downloads);
}
