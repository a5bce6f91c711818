#include "device/launch/launch.h"

#include "device/jobs.h"
#include "device/launch/host_gear.h"
#include "device/launch/kernel_call.h"
#include "device/launch/lifecycle.h"
#include "device/launch/routing.h"
#include "device/memory/forecast.h"
#include "device/queue/allocator.h"
#include "device/queue/polling.h"
#include "device/queue/sending.h"
#include "device/queue/status.h"
#include "device/queue/transfers.h"

#include <stdio.h>
#include <string.h>

extern const char kernel_source_zero[];

static const char *check_options(bool checks_all) { return checks_all ? "-D GEARS_CHECKS_ALL" : ""; }

/* The usual folds need no option, so launch_prepare has built that form. See kernels/folds.cl. */
static void list_options(const DeviceJob *job, char *options, size_t size) {
    const char *checks = check_options(job->checks_all);
    uint64_t single = 0;
    for (uint64_t left = job->copied_folds; left; left &= left - 1)
        if (job->uses[__builtin_ctzll(left)].whole_bytes) single |= left & -left;
    const uint64_t usual = job->gear->loop && !job->gear->kernel->entry ? job->gear->loop->usual_copies : 0;
    if (job->copied_folds == usual && !single && !job->atomic_folds)
        strcpy(options, checks); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    else
        (void)snprintf(options, size,
                       "%s -D GEARS_COPIED=%#lxul -D GEARS_SINGLE=%#lxul -D GEARS_ATOMIC=%#lxul", checks,
                       job->copied_folds, single, job->atomic_folds);
}

/* Builds them if need be. */
static bool find_kernels(Launch *launch, const gears_gear *gear, const char *options) {
    const gears_kernel *kernel = gear->kernel;
    OpenclContext *cl = &launch->device->cl;
    Problem *problem = &launch->problem;
    const unsigned lacking = kernel->needs & ~cl->info->abilities;
    if (lacking) return problem_set(problem, "the device lacks %s", discovery_need_name(lacking));
    launch->each = launch->wide = launch->chosen = NULL;
    if (kernel->host) return true;
    const char *entry = kernel->entry ? kernel->entry : "gears_each";
    launch->each = programs_get(cl, (gears_opencl_kernel){kernel->source, options, entry}, problem);
    if (!launch->each || !kernel_call_check(gear, launch->each, problem)) return false;
    if (kernel->width)
        launch->wide =
            programs_get(cl, (gears_opencl_kernel){kernel->source, options, "gears_wide"}, problem);
    return launch->wide || !kernel->width;
}

void launch_prepare(const gears_gear *gear, bool checks_all) {
    Launch launch;
    launch.device = devices.all;
    forecast_note_build(gear->kernel, checks_all,
                        !devices.is_broken && find_kernels(&launch, gear, check_options(checks_all)));
}

/* What the window lacks may be in another, and then comes by way of the host. */
static void await_filling(const Launch *launch) {
    for (size_t i = 0; launch->job->is_early && i < launch->job->use_count; i++)
        for (Span rest = span_of(&launch->job->uses[i].range), missing;
             launch->windows[i] && residency_next_missing(launch->windows[i], &rest, &missing);)
            allocator_await_filling(launch->windows[i], missing);
}

/* Slice by slice, so that the first can run early; and then what lies beyond the last index. */
static bool upload(Launch *launch) {
    const DeviceJob *job = launch->job;
    const size_t slices = launch->part_items ? launch_part_count(launch) : 0;
    for (size_t slice = 0; slice <= slices; slice++)
        for (size_t i = 0; i < job->use_count; i++) {
            if (!launch->windows[i] || !mode_reads(job->uses[i].mode)) continue;
            const CommandAccess access = launch_access(launch, i);
            const Block block = slice < slices && access.stride ? block_of(access_part(&access, slice))
                                                                : use_block(&job->uses[i]);
            if (job->gear->data_parameters[i]->mode == GEARS_OUT && !block.pitch.row &&
                !transfers_fill_zeros(launch->job, launch->windows[i], (Span){block.first, block.bytes},
                                      &launch->problem))
                return false;
            if (!transfers_upload(launch->job, launch->windows[i], block, &launch->problem)) return false;
        }
    return true;
}

/* What an `out` replaces must outlive a failure, so the host gets the part that only another window has. */
static bool save_replaced(Launch *launch) {
    for (size_t i = 0; launch->status.slots && i < launch->job->use_count; i++) {
        const DeviceUse *use = &launch->job->uses[i];
        Window *window = launch->windows[i];
        if (!window || mode_reads(use->mode)) continue;
        EACH_RUN (rest, use_block(use))
            for (Span missing; residency_next_missing(window, &rest, &missing);)
                if (!transfers_download_all(launch->job, window->residency, block_of(missing),
                                            &launch->problem))
                    return false;
    }
    return true;
}

/* A submitted kernel cannot be cancelled. So after a later failure, what it writes must never be read. */
static bool break_devices(Launch *launch) {
    Problem cause = launch->problem;
    problem_prepend(&cause, "%s failed during the gear %s: ", launch->device->info.name,
                    launch->job->gear->name);
    devices_break(&cause);
    launch->job->has_changed_data = true;
    return false;
}

static void note_writes(const Launch *launch) {
    for (size_t i = 0; i < launch->job->use_count; i++) {
        const DeviceUse *use = &launch->job->uses[i];
        if (launch->windows[i] && mode_writes(use->mode)) residency_note_write(use, launch->windows[i]);
    }
}

static Stream *kernel_stream(const Launch *launch) { return &launch->device->streams[STREAM_KERNELS]; }

static bool may_send(const void *argument) {
    const Launch *launch = argument;
    return devices.is_broken || stream_is_clear_for(kernel_stream(launch), launch->command);
}

/* Takes the command over. A body that fails may have queued some of its work, which must be waited for. */
static bool run_and_send(Launch *launch, CommandTimer timer) {
    Command *command = launch->command;
    DeviceJob *job = launch->job;
    HostGear host_gear = {.device = launch->device,
                          .job = job,
                          .regions = kernel_call_regions(command),
                          .problem = &launch->problem};
    const bool has_run = launch->chosen || host_gear_run(&host_gear);
    launch->lacked_scratch = !has_run && host_gear.lacks_scratch;
    Problem second_problem;
    const bool is_sent = stream_end_direct(kernel_stream(launch), command, timer, launch->job,
                                           has_run ? &launch->problem : &second_problem);
    allocator_recycle_scratch(launch->device, host_gear.scratch);
    if (!is_sent) command_free(command, job->has_changed_data);
    if (is_sent && has_run) return true;
    if (!job->has_changed_data) return false;
    note_writes(launch);
    return !is_sent && break_devices(launch);
}

/* A host gear, or a kernel that the driver has not accepted before, is queued before the job is reported as
 * issued. So a refusal fails only that job. */
static bool send_directly(Launch *launch) {
    polling_until(may_send, launch, POLL_STREAMS_AND_JOBS);
    CommandTimer timer = {0};
    if (!devices_check_health(&launch->problem) ||
        !stream_begin_direct(kernel_stream(launch), launch->command, &timer, &launch->problem)) {
        command_free(launch->command, false);
        return false;
    }
    if (!run_and_send(launch, timer)) return false;
    if (launch->chosen) launch->chosen->validated_for = launch->job->gear;
    return true;
}

static bool submit(Launch *launch) {
    launch->command = kernel_call_command(launch);
    if (launch->chosen && (launch->chosen->validated_for == launch->job->gear || launch->part_items))
        stream_submit(kernel_stream(launch), launch->command, launch->job);
    else if (!send_directly(launch))
        return false;
    const bool is_whole = !launch->copies.scratch ||
                          private_copies_download(&launch->copies, launch->job, &launch->problem) ||
                          break_devices(launch);
    if (is_whole) outcomes_add(launch->device, launch->job, &launch->status, launch->windows);
    note_writes(launch);
    return is_whole;
}

static bool run(Launch *launch) {
    if (!launch_lay_out(launch)) return false;
    await_filling(launch);
    bool is_submitted =
        upload(launch) && save_replaced(launch) && devices_check_health(&launch->problem) && submit(launch);
    allocator_recycle_scratch(launch->device, launch->copies.scratch);
    return is_submitted;
}

/* A host gear's scratch memory is not known beforehand. If it does not fit, the gear runs again with the
 * smallest windows. */
static bool run_or_make_room(Launch *launch) {
    if (run(launch)) return true;
    if (!launch->lacked_scratch || launch->job->has_changed_data) return false;
    launch->is_tight = true;
    return run(launch);
}

static bool has_indices(const DeviceJob *job) { return job->extent[0] && job->extent[1] && job->extent[2]; }

static bool prepare_status(Launch *launch) {
    if (status_plan_is_empty(&launch->status)) return true;
    if (!status_prepare(launch->device, &launch->problem)) return false;
    if (!launch->status.zeroing_count) return true;
    launch->zero =
        programs_get(&launch->device->cl, (gears_opencl_kernel){kernel_source_zero, "", "zero_if_failed"},
                     &launch->problem);
    return launch->zero != NULL;
}

static bool issue(Launch *launch) {
    const DeviceJob *job = launch->job;
    if (!devices_check_health(&launch->problem)) return false;
    char options[160];
    list_options(job, options, sizeof options);
    const bool is_built = find_kernels(launch, job->gear, options);
    if (is_built || programs_refused(&launch->problem))
        forecast_note_build(job->gear->kernel, job->checks_all, is_built);
    if (!is_built || !private_copies_plan(launch->device, &launch->copies, job, &launch->problem))
        return false;
    if (has_indices(job)) return prepare_status(launch) && run_or_make_room(launch);
    private_copies_fold_none(&launch->copies);
    return true;
}

static bool route(Launch *launch) {
    const gears_gear *gear = launch->job->gear;
    if (!gear->kernel) problem_set(&launch->problem, "it is not a __gpu gear");
    if (!gear->kernel || !lifecycle_open_devices(&launch->problem))
        return problem_prepend(&launch->problem, "cannot run %s on a GPU: ", gear->name);
    launch->device = routing_choose(launch->job);
    return true;
}

/* Only a generated kernel can test the status words of the launches that it follows. */
static bool plan_status(Launch *launch) {
    DeviceJob *job = launch->job;
    const gears_kernel *kernel = job->gear->kernel;
    return outcomes_plan(launch->device, job, !kernel->host && !kernel->entry && has_indices(job),
                         &launch->status);
}

/* Reporting `issued` first lets the scheduler prepare a chain's next job while this one is sent. */
static void announce_and_send(const Launch *launch) {
    if (launch->job->issued) launch->job->issued(launch->job);
    stream_send_soon(kernel_stream(launch));
}

static void issue_or_fail(Launch *launch) {
    outcomes_hold();
    const bool is_issued = issue(launch);
    outcomes_resume();
    if (is_issued) {
        announce_and_send(launch);
        return;
    }
    problem_prepend(&launch->problem, "cannot run %s on %s: ", launch->job->gear->name,
                    launch->device->info.name);
    job_fail(launch->job, launch->problem.text);
}

void launch_start(DeviceJob *job) {
    Launch launch; /* too large to clear for every job */
    launch.job = job;
    launch.is_tight = launch.lacked_scratch = false;
    job->nanoseconds = 0;
    if (!route(&launch))
        job_fail(job, launch.problem.text);
    else if (!plan_status(&launch))
        return;
    else if (!job->is_early || !job->failures->meets_poison(job))
        issue_or_fail(&launch);
    job_release(job);
}
