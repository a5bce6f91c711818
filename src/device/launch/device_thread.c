/* The device thread: it takes jobs from the inbox, plans their commands, and polls until those complete.
 *
 * Invariants:
 * - `thread_state.lock` guards `thread_state`. A job is put in the inbox only under it, while a thread is
 *   running. A thread exits under it, and only if the inbox is empty. So every job is served.
 * - Only the running thread uses `devices`. The lock orders one thread's last use before the next one's
 *   first.
 * - The thread sleeps without a time limit only when no command or unconfirmed launch is left. */
#include "base/clock.h"
#include "device/cl/process.h"
#include "device/cl/signals.h"
#include "device/jobs.h"
#include "device/launch/launch.h"
#include "device/launch/lifecycle.h"
#include "device/memory/forecast.h"
#include "device/queue/allocator.h"
#include "device/queue/devices.h"
#include "device/queue/outcomes.h"
#include "device/queue/polling.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { TIMER_SLACK_NANOSECONDS = 5000, STACK_BYTES = 16 << 20 /* drivers compile on it */ };
enum { LAUNCHES_PER_POLL = 32, PREPARATION_POLL_MICROSECONDS = 1000 };

/* An idle thread polls for the next job for so long, and keeps spare device memory for so long. */
#define POLL_NANOSECONDS UINT64_C(200000)
#define KEEP_SPARE_NANOSECONDS UINT64_C(5000000000)

static struct {
    pthread_mutex_t lock;
    bool is_running, watches_forks;
    bool is_ending; /* no more preparations are begun */
} thread_state = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A job that controls the thread itself has one of these as its gear. */
static const gears_gear start_marker, stop_marker, prepare_marker;

/* A start or a stop, whose sender waits for it. */
typedef struct ControlJob {
    DeviceJob job;
    sem_t is_done;
    Text error;
    bool has_exited;
    pthread_t thread; /* the one that exited */
} ControlJob;

/* Its `values` are the gear to prepare. */
static DeviceJob preparation = {.gear = &prepare_marker};

/* ---- On the device thread ---- */

static void handle_start(DeviceJob *job) {
    Problem problem;
    if (!lifecycle_open_devices(&problem)) job_fail(job, problem.text);
    job_finish(job);
}

static void handle_prepare(const DeviceJob *job) {
    Problem problem;
    if (devices.all)
        launch_prepare(job->values, job->checks_all);
    else
        lifecycle_open_devices(&problem);
    forecast_end_preparation();
}

static bool is_drained(const void *unused) {
    (void)unused;
    polling_finish_jobs();
    return !streams_command_count() && !outcomes_are_pending() && !jobs_have(JOBS_TO_FETCH);
}

/* Gives true if the thread is to exit. */
static bool handle_stop(ControlJob *control) {
    polling_until(is_drained, NULL, POLL_STREAMS_AND_JOBS);
    lifecycle_close_devices();
    pthread_mutex_lock(&thread_state.lock);
    bool exits = jobs_are_all_taken();
    thread_state.is_running = !exits;
    process_note_thread(!exits);
    pthread_mutex_unlock(&thread_state.lock);
    control->has_exited = exits;
    control->thread = pthread_self();
    job_finish(&control->job);
    return exits;
}

/* Gives false if the thread is to exit. */
static bool serve(DeviceJob *job) {
    if (job->gear == &stop_marker) return !handle_stop((ControlJob *)job);
    if (job->gear == &start_marker)
        handle_start(job);
    else if (job->gear == &prepare_marker)
        handle_prepare(job);
    else
        launch_start(job);
    return true;
}

static void rest(uint64_t waited) {
    if (waited >= POLL_NANOSECONDS) signals_restore_if_taken(); /* PoCL also compiles at a first launch */
    if (streams_command_count() || outcomes_are_pending() || waited < POLL_NANOSECONDS) {
        polling_pause(waited);
        return;
    }
    allocator_collect();
    if (waited < KEEP_SPARE_NANOSECONDS) {
        jobs_wait(KEEP_SPARE_NANOSECONDS);
        return;
    }
    FOR_EACH_DEVICE (device) allocator_free_spare(device);
    jobs_wait(JOBS_FOR_EVER);
}

/* While launches keep coming, the streams are polled only now and then. */
static bool should_poll(unsigned launches) {
    return launches % LAUNCHES_PER_POLL == 0 || jobs_have(JOBS_TO_FETCH) || streams_have_transfers();
}

static bool is_full(void) { return polling_has_too_many_commands() || outcomes_are_full(); }

static void serve_until_stopped(void) {
    unsigned launches = 0;
    for (uint64_t since = 0;;) {
        polling_pause_if_exiting();
        jobs_collect();
        DeviceJob *job = is_full() ? NULL : jobs_next(JOBS_TO_RUN);
        if (job && !serve(job)) return;
        bool has_moved = (!job || should_poll(++launches)) && polling_step();
        if (job || has_moved || copy_threads_help())
            since = 0;
        else if (!since)
            since = clock_nanoseconds();
        else if (jobs_are_all_taken() || is_full())
            rest(clock_nanoseconds() - since);
    }
}

static void *run(void *unused) {
    process_note_thread(true);
    prctl(PR_SET_NAME, "gears-device");
    prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK_NANOSECONDS);
    /* A driver's LLVM replaces the signal stack. AddressSanitizer unmaps whichever it finds at the end. */
    stack_t signal_stack;
    bool is_saved = sigaltstack(NULL, &signal_stack) == 0;
    serve_until_stopped();
    if (is_saved) sigaltstack(&signal_stack, NULL);
    return unused;
}

/* ---- On other threads ---- */

static void start_afresh_in_child(void) {
    pthread_mutex_init(&thread_state.lock, NULL);
    thread_state.is_running = false;
    jobs_reset();
    residency_reset_locks();
    process_note_fork();
    forecast_end_preparation();
    forecast_note_closed();
    if (process_has_lost_driver()) forecast_note_no_device();
}

static int watch_forks(void) {
    int error = thread_state.watches_forks ? 0 : pthread_atfork(pins_note_fork, NULL, start_afresh_in_child);
    thread_state.watches_forks = !error;
    return error;
}

/* Gives 0 or an errno value. */
static int start_thread(void) {
    pthread_attr_t attributes;
    int error = watch_forks();
    if (!error) error = pthread_attr_init(&attributes);
    if (error) return error;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    jobs_prepare();
    sigset_t previous;
    signals_block(&previous);
    pthread_t thread;
    error = pthread_create(&thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    thread_state.is_running = error == 0;
    return error;
}

static bool try_hand_over(DeviceJob *job, Problem *problem) {
    if (process_has_lost_driver())
        return problem_set(problem, "OpenCL cannot be used in a forked child, once its parent has used it");
    process_note_job();
    const bool is_preparation = job == &preparation;
    pthread_mutex_lock(&thread_state.lock);
    int error = thread_state.is_running ? 0 : start_thread();
    const bool is_queued = !error && !(is_preparation && thread_state.is_ending);
    if (is_queued) jobs_put(job, !is_preparation);
    pthread_mutex_unlock(&thread_state.lock);
    return is_queued || problem_set(problem, "cannot start the device's thread: %s", strerror(error));
}

/* If the device thread cannot start, `done` is called on the caller's. */
static void hand_over(DeviceJob *job) {
    Problem problem;
    if (!try_hand_over(job, &problem)) job->done(job, problem.text);
}

void device_launch(DeviceJob *job) { hand_over(job); }
void device_fetch(DeviceJob *job) { hand_over(job); }

void device_prepare(const gears_gear *gear, bool checks_all) {
    if (!gear->kernel || !forecast_begin_preparation()) return;
    preparation.values = gear;
    preparation.checks_all = checks_all;
    Problem problem;
    if (!try_hand_over(&preparation, &problem)) forecast_end_preparation();
}

static void wait_for_preparation(void *unused) {
    (void)unused;
    while (forecast_is_preparing() && !process_is_device_thread()) clock_nap(PREPARATION_POLL_MICROSECONDS);
}

void device_await_preparation(void) {
    pthread_mutex_lock(&thread_state.lock);
    thread_state.is_ending = true;
    pthread_mutex_unlock(&thread_state.lock);
    wait_for_preparation(NULL);
}

/* A driver that is still loading at exit registers its handlers after ours, so they would run first. But exit
 * begins with the destructors of the caller's thread-local objects, so the main thread waits in one. */
extern int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library)
    __attribute__((weak));

__attribute__((constructor)) static void guard_main_thread(void) {
    if (__cxa_thread_atexit_impl && gettid() == getpid())
        __cxa_thread_atexit_impl(wait_for_preparation, NULL, &thread_state);
}

static void control_done(DeviceJob *job, const char *error) {
    ControlJob *control = (ControlJob *)job;
    if (error) text_add(&control->error, "%s", error);
    sem_post(&control->is_done);
}

static void run_control_job(ControlJob *control, const gears_gear *kind) {
    control->job = (DeviceJob){.gear = kind, .done = control_done};
    sem_init(&control->is_done, 0, 0);
    hand_over(&control->job);
    while (sem_wait(&control->is_done) != 0) continue; /* a signal handler ran */
    sem_destroy(&control->is_done);
}

const char *device_start(char *error, size_t error_size) {
    const char *name = device_running_name();
    while (!name) { /* again only if another thread stopped it at once */
        ControlJob control = {.error = {.letters = error, .capacity = error_size, .is_fixed = true}};
        run_control_job(&control, &start_marker);
        if (control.error.length) return NULL;
        name = device_running_name();
    }
    return name;
}

void device_stop(void) {
    pthread_mutex_lock(&thread_state.lock);
    bool is_running = thread_state.is_running;
    pthread_mutex_unlock(&thread_state.lock);
    /* The device thread gets here if a callback or the driver calls exit. It cannot wait for itself. */
    if (!is_running || process_is_device_thread()) return;
    char ignored[1];
    ControlJob control = {.error = TEXT_IN(ignored)};
    run_control_job(&control, &stop_marker);
    if (control.has_exited) pthread_join(control.thread, NULL);
}
