#include "device/queue/fetch.h"

#include "device/jobs.h"
#include "device/queue/devices.h"
#include "device/queue/outcomes.h"
#include "device/queue/transfers.h"

static bool has_copies(const DeviceUse *use) { return use_has_bytes(use) && residency_of(use->range.data); }

static void fail(DeviceJob *job, Problem *problem) {
    problem_prepend(problem, "cannot bring data back from the device: ");
    job_fail(job, problem->text);
}

static Command *conflict_with(const DeviceUse *use) {
    const CommandAccess access = {.host = residency_of(use->range.data),
                                  .span = span_of(&use->range),
                                  .pitch = use->pitch,
                                  .writes = mode_writes(use->mode)};
    FOR_EACH_STREAM (stream) {
        Command *conflict = stream_find_conflict(stream, &access);
        if (conflict) return conflict;
    }
    return NULL;
}

/* A range that is still in transit when no command conflicts with it was left so by a failed command. */
static bool is_lost(const DeviceUse *use) {
    return devices.is_broken && mode_reads(use->mode) &&
           residency_is_in_transit(&(DeviceUse){.range = use->range, .mode = GEARS_IN, .pitch = use->pitch});
}

/* Once no command conflicts, the transit ranges are trimmed. Otherwise the host's call would fetch again and
 * again until the data gear had no command at all. */
bool fetch_waits_again(DeviceJob *job) {
    const DeviceUse *uses = job->uses;
    const DeviceUse *end = uses + job->use_count;
    for (const DeviceUse *use = uses; use < end; use++) {
        if (!has_copies(use) || !residency_is_in_transit(use)) continue;
        Command *conflict = conflict_with(use);
        if (conflict) {
            job->references++;
            job->next = conflict->waiters;
            conflict->waiters = job;
            return true;
        }
        Problem problem;
        if (is_lost(use) && !devices_check_health(&problem)) fail(job, &problem);
    }
    for (const DeviceUse *use = uses; use < end && !job->error; use++)
        if (has_copies(use)) residency_trim_transit(use);
    return false;
}

/* All that is read is downloaded before any write is recorded, because the uses may overlap. A fetch that has
 * to wait for a kernel's status word starts its downloads meanwhile, and is then planned again. */
void fetch_plan(DeviceJob *job) {
    const bool is_delayed = outcomes_delay_fetch(job);
    const DeviceUse *end = job->uses + job->use_count;
    Problem problem;
    for (const DeviceUse *use = job->uses; use < end && !job->error; use++)
        if (has_copies(use) && mode_reads(use->mode) &&
            !(is_delayed && residency_is_unfilled(residency_of(use->range.data), span_of(&use->range))) &&
            !transfers_download_all(job, residency_of(use->range.data), use_block(use), &problem))
            fail(job, &problem);
    if (is_delayed) return;
    for (const DeviceUse *use = job->uses; use < end && !job->error && !job->is_provisional; use++)
        if (has_copies(use) && mode_writes(use->mode)) residency_note_write(use, NULL);
    job_release(job);
}
