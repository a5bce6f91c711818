#include "device/queue/polling.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/spin.h"
#include "device/cl/process.h"
#include "device/jobs.h"
#include "device/queue/completion.h"
#include "device/queue/devices.h"
#include "device/queue/fetch.h"
#include "device/queue/outcomes.h"
#include "device/queue/sending.h"

#include <sched.h>

enum { SPIN_NANOSECONDS = 200000, SPINS_PER_YIELD = 64, LONGEST_NAP = 2000000, NAP_FRACTION = 16 };
enum { MOST_COMMANDS = 768, LONGEST_DRAIN = 2 * NANOSECONDS_IN_SECOND };

/* A yield takes microseconds under a sandbox, so it is rare unless the device is the CPU itself. */
static void spin(void) {
    static unsigned spins;
    if (devices.all && !devices.all->info.is_cpu && ++spins % SPINS_PER_YIELD)
        spin_pause();
    else
        sched_yield();
}

void polling_pause(uint64_t waited) {
    if (waited < SPIN_NANOSECONDS)
        spin();
    else
        jobs_wait(smaller(waited / NAP_FRACTION, LONGEST_NAP));
}

bool polling_has_too_many_commands(void) { return streams_command_count() >= MOST_COMMANDS; }

static bool advance_streams(void) {
    if (!streams_command_count()) return false;
    bool has_moved = false;
    FOR_EACH_STREAM (stream)
        if (stream->oldest && !devices.is_broken) has_moved |= stream_complete(stream);
    FOR_EACH_STREAM (stream)
        if (stream->oldest) has_moved |= stream_send(stream);
    if (!devices.is_broken) return has_moved;
    FOR_EACH_STREAM (stream)
        if (stream->oldest) stream_fail_all(stream);
    return true;
}

/* Before the pause it waits for what the driver has, and sends no more. */
void polling_pause_if_exiting(void) {
    if (!process_is_exiting()) return;
    const uint64_t start = clock_nanoseconds();
    FOR_EACH_STREAM (stream)
        while (!devices.is_broken && stream->completed < stream->sent &&
               clock_nanoseconds() - start < LONGEST_DRAIN) {
            if (!stream_complete(stream) && !copy_threads_help()) polling_pause(clock_nanoseconds() - start);
        }
    process_pause_for_exit();
}

bool polling_finish_jobs(void) {
    const bool has_any = jobs_have(JOBS_TO_FINISH);
    for (DeviceJob *job; (job = jobs_next(JOBS_TO_FINISH));)
        if (job->gear || !fetch_waits_again(job)) job_finish(job);
    return has_any;
}

bool polling_step(void) {
    bool has_moved = false;
    jobs_collect();
    for (DeviceJob *job; !polling_has_too_many_commands() && (job = jobs_next(JOBS_TO_FETCH));
         has_moved = true)
        fetch_plan(job);
    has_moved |= advance_streams();
    has_moved |= outcomes_advance();
    return polling_finish_jobs() || has_moved;
}

void polling_until(bool (*is_over)(const void *argument), const void *argument, PollMode poll_mode) {
    for (uint64_t since = 0; !is_over(argument);) {
        polling_pause_if_exiting();
        jobs_collect();
        if ((poll_mode == POLL_STREAMS_AND_JOBS ? polling_step() : advance_streams()) ||
            copy_threads_help() || !since)
            since = clock_nanoseconds();
        else
            polling_pause(clock_nanoseconds() - since);
    }
}

static bool is_stream_empty(const void *stream) { return !((const Stream *)stream)->oldest; }
static bool is_buffer_idle(const void *buffer) { return !((const DeviceBuffer *)buffer)->users; }

void polling_until_empty(const Stream *stream) { polling_until(is_stream_empty, stream, POLL_STREAMS); }
void polling_until_idle(const DeviceBuffer *buffer) { polling_until(is_buffer_idle, buffer, POLL_STREAMS); }
