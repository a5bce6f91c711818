/* A driver's exit handlers destroy its compiler and its threads, and crash whatever still uses them.
 *
 * So an exit handler of ours runs first: it sets `stage` to ASKED, and waits until the device thread has
 * PAUSED. The device thread stays paused until the process is gone, a later exit handler starts a job, or a
 * second has passed. `stage` only rises. */
#include "device/cl/process.h"

#include "base/clock.h"
#include "device/jobs.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef enum ExitStage { RUNNING, ASKED, PAUSED, RESUMED } ExitStage;

#define MILLISECONDS(count) ((count)*UINT64_C(1000000))
#define LONGEST_ASKING MILLISECONDS(5000)
#define LONGEST_PAUSE MILLISECONDS(1000)

enum { POLL_MICROSECONDS = 50 };

static _Atomic ExitStage stage;
static atomic_bool has_thread, has_driver, has_lost_driver;
static _Thread_local bool is_device_thread, is_exiting_thread;

void process_note_fork(void) {
    has_lost_driver = has_driver;
    has_thread = is_device_thread = false;
}

bool process_has_lost_driver(void) { return has_lost_driver; }
bool process_is_device_thread(void) { return is_device_thread; }

void process_note_thread(bool is_running) { has_thread = is_device_thread = is_running; }

void process_note_driver(void) {
    if (!atomic_exchange(&has_driver, true)) process_guard_exit();
}

void process_note_job(void) {
    if (is_exiting_thread) stage = RESUMED;
}

static void wait_while(ExitStage unwanted, uint64_t nanoseconds) {
    for (uint64_t start = clock_nanoseconds();
         stage == unwanted && has_thread && clock_nanoseconds() - start < nanoseconds;)
        clock_nap(POLL_MICROSECONDS);
}

static bool advance(ExitStage from, ExitStage to) {
    return atomic_compare_exchange_strong(&stage, &from, to);
}

static void on_exit_of_process(void) {
    if (!has_thread || !advance(RUNNING, ASKED)) return;
    if (is_device_thread) return;
    is_exiting_thread = true;
    jobs_wake();
    wait_while(ASKED, LONGEST_ASKING);
}

/* If atexit has no memory, an earlier registration has to do. */
void process_guard_exit(void) { (void)atexit(on_exit_of_process); }

bool process_is_exiting(void) { return stage == ASKED; }

void process_pause_for_exit(void) {
    if (advance(ASKED, PAUSED)) wait_while(PAUSED, LONGEST_PAUSE);
    stage = RESUMED;
}
