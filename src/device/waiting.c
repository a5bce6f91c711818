#include "device/waiting.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/spin.h"
#include "device/fetch.h"
#include "device/fleet.h"
#include "device/job_inbox.h"
#include "device/process.h"

#include <sched.h>

enum { SPIN_NANOSECONDS = 200000, SPINS_PER_YIELD = 64, LONGEST_NAP = 2000000, NAP_FRACTION = 16 };
enum { MOST_COMMANDS = 768 };

/* A yield takes microseconds under a sandbox, so it is rare unless the device needs the core. */
static void spin(void) {
    static unsigned spins;
    if (fleet.devices && !fleet.devices->info.is_cpu && ++spins % SPINS_PER_YIELD)
        spin_pause();
    else
        sched_yield();
}

void wait_pause(uint64_t waited) {
    if (waited < SPIN_NANOSECONDS)
        spin();
    else
        job_inbox_wait(smaller(waited / NAP_FRACTION, LONGEST_NAP));
}

bool wait_is_crowded(void) { return streams_command_count() >= MOST_COMMANDS; }

bool wait_attend(void) {
    bool has_moved = false;
    job_inbox_open();
    for (DeviceJob *job; !wait_is_crowded() && (job = job_inbox_next_fetch()); has_moved = true)
        fetch_plan(job);
    has_moved |= streams_advance();
    return flights_land() || has_moved;
}

void wait_until(bool (*is_over)(const void *argument), const void *argument, Waiting waiting) {
    for (uint64_t since = 0; !is_over(argument);) {
        process_heed_exit();
        job_inbox_open();
        if ((waiting == WAIT_ATTENDING ? wait_attend() : streams_advance()) || copiers_help() || !since)
            since = clock_nanoseconds();
        else
            wait_pause(clock_nanoseconds() - since);
    }
}

static bool is_stream_empty(const void *stream) { return !((const Stream *)stream)->oldest; }
static bool is_buffer_idle(const void *buffer) { return !((const Buffer *)buffer)->users; }

void wait_for_stream(const Stream *stream) { wait_until(is_stream_empty, stream, WAIT_QUIETLY); }
void wait_for_buffer(const Buffer *buffer) { wait_until(is_buffer_idle, buffer, WAIT_QUIETLY); }
