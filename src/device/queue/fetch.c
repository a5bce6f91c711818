#include "device/queue/fetch.h"

#include "device/queue/devices.h"
#include "device/queue/transfers.h"

static bool has_copies(const DeviceUse *use) { return use_has_bytes(use) && residency_of(use->range.data); }

static void fail(PendingJob *pending, Problem *problem) {
    problem_prepend(problem, "cannot bring data back from the device: ");
    pending_job_fail(pending, problem);
}

static Command *conflict_with(const DeviceUse *use) {
    const CommandAccess access = {.host = residency_of(use->range.data),
                                  .span = span_of(&use->range),
                                  .writes = mode_writes(use->mode)};
    FOR_EACH_DEVICE (device)
        for (StreamRole role = 0; role < STREAM_ROLES; role++) {
            Command *conflict = stream_find_conflict(&device->streams[role], &access);
            if (conflict) return conflict;
        }
    return NULL;
}

/* A range that is still in transit when no command conflicts with it was left so by a failed command. */
static bool is_lost(const DeviceUse *use) {
    return devices.is_broken && mode_reads(use->mode) &&
           residency_is_in_transit(&(DeviceUse){.range = use->range, .mode = GEARS_IN});
}

/* Once no command conflicts, the transit ranges are trimmed. Otherwise the host's call would fetch again and
 * again until the data gear had no command at all. */
static Command *find_conflict(PendingJob *pending) {
    const DeviceUse *uses = pending->job->uses;
    const DeviceUse *end = uses + pending->job->use_count;
    for (const DeviceUse *use = uses; use < end; use++) {
        if (!has_copies(use) || !residency_is_in_transit(use)) continue;
        Command *conflict = conflict_with(use);
        if (conflict) return conflict;
        Problem problem;
        if (is_lost(use) && !devices_check_health(&problem)) fail(pending, &problem);
    }
    for (const DeviceUse *use = uses; use < end && !pending->has_failed; use++)
        if (has_copies(use)) residency_trim_transit(use);
    return NULL;
}

/* All that is read is downloaded before any write is recorded, because the uses may overlap. */
static bool make_fit_for_host(PendingJob *pending, Problem *problem) {
    const DeviceUse *uses = pending->job->uses;
    const DeviceUse *end = uses + pending->job->use_count;
    for (const DeviceUse *use = uses; use < end; use++)
        if (has_copies(use) && mode_reads(use->mode) &&
            !transfers_download_all(pending, residency_of(use->range.data), span_of(&use->range), problem))
            return false;
    for (const DeviceUse *use = uses; use < end; use++)
        if (has_copies(use) && mode_writes(use->mode) && !residency_note_host_write(&use->range))
            return problem_no_memory(problem);
    return true;
}

void fetch_plan(DeviceJob *job) {
    PendingJob *pending = pending_job_create(job);
    if (!pending) return;
    Problem problem;
    if (!make_fit_for_host(pending, &problem)) fail(pending, &problem);
    pending->find_conflict = find_conflict;
    pending_job_release(pending);
}
