#include "device/launch.h"

#include "device/driving.h"
#include "device/forecast.h"
#include "device/launch_plan.h"
#include "device/routing.h"
#include "device/transfers.h"
#include "device/waiting.h"

void launch_prepare(const gears_gear *gear) {
    Launch launch;
    launch.device = fleet.devices;
    forecast_note_build(gear->kernel, !fleet.is_broken && launch_find_kernels(&launch, gear));
}

/* Slice by slice, so that the first can run early; and then what lies beyond the last index. */
static bool upload(Launch *launch) {
    const DeviceJob *job = launch->job;
    const size_t slices = launch->part_items ? launch_part_count(launch) : 0;
    for (size_t slice = 0; slice <= slices; slice++)
        for (size_t i = 0; i < job->use_count; i++) {
            if (!launch->windows[i] || !mode_reads(job->uses[i].mode)) continue;
            const Access access = launch_access(launch, i);
            const Span span = slice < slices ? access_part(&access, slice) : span_of(&job->uses[i].range);
            if (!transfers_bring_in(launch->flight, launch->windows[i], span, &launch->problem)) return false;
        }
    return true;
}

/* The kernel cannot be called back. If the rest fails, what it writes must never be seen. */
static bool break_fleet(Launch *launch) {
    Problem cause = launch->problem;
    problem_prepend(&cause, "%s failed during the gear %s: ", launch->device->info.name,
                    launch->job->gear->name);
    fleet_break(&cause);
    launch->job->has_changed_data = true;
    return false;
}

static bool note_writes(Launch *launch) {
    for (size_t i = 0; i < launch->job->use_count; i++) {
        const DeviceUse *use = &launch->job->uses[i];
        if (launch->windows[i] && mode_writes(use->mode) &&
            !residency_note_device_write(launch->windows[i], span_of(&use->range)))
            return problem_no_memory(&launch->problem);
    }
    return true;
}

typedef struct Turn {
    Stream *stream;
    const Command *command;
} Turn;

static bool has_come(const void *argument) {
    const Turn *turn = argument;
    return fleet.is_broken || stream_is_clear_for(turn->stream, turn->command);
}

/* Takes the command over. A body that fails may have queued some of its work, which must be waited for. */
static bool run_and_send(Launch *launch, Stream *stream, Command *command, Stopwatch stopwatch) {
    DeviceJob *job = launch->job;
    Drive drive = {0};
    const bool has_run =
        launch->chosen || driving_run(&drive, launch->device, command->plan, &launch->problem);
    launch->was_cramped = !has_run && drive.is_cramped;
    Problem second_problem;
    const bool is_sent = stream_end_direct(stream, command, stopwatch, launch->flight,
                                           has_run ? &launch->problem : &second_problem);
    buffers_recycle_scratch(launch->device, drive.scratch);
    if (!is_sent) command_free(command, job->has_changed_data);
    if (is_sent && has_run) return true;
    if (job->has_changed_data && (!note_writes(launch) || !is_sent)) break_fleet(launch);
    return false;
}

/* A host gear, or a kernel that the driver may yet refuse, is queued before anything is promised. */
static bool send_directly(Launch *launch, Stream *stream, Command *command) {
    wait_until(has_come, &(Turn){stream, command}, WAIT_ATTENDING);
    Stopwatch stopwatch = {0};
    if (!fleet_check_health(&launch->problem) ||
        !stream_begin_direct(stream, command, &stopwatch, &launch->problem)) {
        command_free(command, false);
        return false;
    }
    if (!run_and_send(launch, stream, command, stopwatch)) return false;
    if (launch->chosen) launch->chosen->proven_for = launch->job->gear;
    return true;
}

static bool submit(Launch *launch) {
    Stream *stream = &launch->device->streams[LANE_RUN];
    Command *command = launch_make_command(launch);
    if (!command) return problem_no_memory(&launch->problem);
    if (launch->chosen && (launch->chosen->proven_for == launch->job->gear || launch->part_items))
        stream_submit(stream, command, launch->flight);
    else if (!send_directly(launch, stream, command))
        return false;
    return (note_writes(launch) &&
            (!launch->copies.scratch ||
             private_copies_download(&launch->copies, launch->flight, &launch->problem))) ||
           break_fleet(launch);
}

static void note_habits(Launch *launch) {
    for (size_t i = 0; i < launch->job->use_count; i++) {
        const Window *window = launch->windows[i];
        const DeviceUse *use = &launch->job->uses[i];
        if (window && mode_writes(use->mode) && use->range.bytes <= TRANSFERS_SMALL_BYTES &&
            residency_expects_host(window->residency, span_of(&use->range)))
            launch->awaited |= UINT64_C(1) << i;
    }
    launch->flight->is_round_trip = launch->awaited != 0;
}

/* Only a guess, so a failure is left for a fetch to find. */
static void download_ahead(Launch *launch) {
    for (uint64_t left = launch->awaited; left; left &= left - 1) {
        const int i = __builtin_ctzll(left);
        transfers_bring_out(launch->flight, launch->windows[i], span_of(&launch->job->uses[i].range),
                            &launch->problem);
    }
}

static bool run(Launch *launch) {
    if (!launch_lay_out(launch)) return false;
    note_habits(launch);
    bool is_submitted = upload(launch) && fleet_check_health(&launch->problem) && submit(launch);
    buffers_recycle_scratch(launch->device, launch->copies.scratch);
    return is_submitted;
}

/* A host gear's scratch memory is not known beforehand, so only its refusal shows that the windows are too
 * large. */
static bool run_or_make_room(Launch *launch) {
    if (run(launch)) return true;
    if (!launch->was_cramped || launch->job->has_changed_data) return false;
    launch->is_tight = true;
    return run(launch);
}

static bool issue(Launch *launch) {
    const DeviceJob *job = launch->job;
    if (!fleet_check_health(&launch->problem)) return false;
    const bool is_built = launch_find_kernels(launch, job->gear);
    if (is_built || programs_refused(&launch->problem)) forecast_note_build(job->gear->kernel, is_built);
    if (!is_built || !private_copies_plan(launch->device, &launch->copies, job, &launch->problem))
        return false;
    if (job->extent[0] && job->extent[1] && job->extent[2]) return run_or_make_room(launch);
    private_copies_fold_none(&launch->copies);
    return true;
}

static bool route_and_issue(Launch *launch) {
    const gears_gear *gear = launch->job->gear;
    if (!gear->kernel) problem_set(&launch->problem, "it is not a __gpu gear");
    if (!gear->kernel || !fleet_open(&launch->problem))
        return problem_prepend(&launch->problem, "cannot run %s on a GPU: ", gear->name);
    launch->device = routing_choose(launch->job);
    return issue(launch) ||
           problem_prepend(&launch->problem, "cannot run %s on %s: ", gear->name, launch->device->info.name);
}

static void send_commands(Launch *launch) {
    stream_send_soon(&launch->device->streams[LANE_RUN]);
    download_ahead(launch);
}

/* A chain's next link is made ready while this one is sent. In a round trip nothing is as urgent as that. */
static void announce_and_send(Launch *launch) {
    DeviceJob *job = launch->job;
    if (launch->awaited) send_commands(launch);
    if (job->issued) job->issued(job);
    if (!launch->awaited) send_commands(launch);
}

void launch_plan(DeviceJob *job) {
    Launch launch; /* too large to clear for every job */
    launch.job = job;
    launch.awaited = 0;
    launch.is_tight = launch.was_cramped = false;
    launch.flight = flight_create(job);
    if (!launch.flight) return;
    job->nanoseconds = 0;
    if (route_and_issue(&launch))
        announce_and_send(&launch);
    else
        flight_fail(launch.flight, &launch.problem);
    flight_release(launch.flight);
}
