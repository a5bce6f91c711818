/* The device thread: it takes jobs from the inbox, plans their commands, and sees those through.
 *
 * Invariants:
 * - `life.lock` guards `life`, and a job is put in the inbox only under it, while a thread is running.
 *   A thread retires under it, and only if the inbox is empty. So no job is stranded.
 * - The fleet is the running thread's alone. The lock orders a retired thread's last use before the next's.
 * - The thread sleeps without a time limit only when no command is left. */
#include "base/clock.h"
#include "device/fleet.h"
#include "device/flights.h"
#include "device/forecast.h"
#include "device/job_inbox.h"
#include "device/launch.h"
#include "device/lodging.h"
#include "device/process.h"
#include "device/signals.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { TIMER_SLACK_NANOSECONDS = 5000, STACK_BYTES = 16 << 20 /* drivers compile on it */ };
enum { LAUNCHES_PER_POLL = 32, PREPARATION_POLL_MICROSECONDS = 1000 };

/* An idle thread looks out for the next job for so long, and keeps spare device memory for so long. */
#define ALERT_NANOSECONDS UINT64_C(200000)
#define HOARDING_NANOSECONDS UINT64_C(5000000000)

static struct {
    pthread_mutex_t lock;
    bool is_running, watches_forks;
    bool is_ending; /* no more preparations are begun */
} life = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A job that tells the thread itself what to do has one of these for its gear. */
static const gears_gear start_order, stop_order, prepare_order;

/* One whose sender waits. */
typedef struct Order {
    DeviceJob job;
    sem_t is_done;
    bool has_failed, has_retired;
    pthread_t thread; /* the one that retired */
    Problem problem;
} Order;

/* Its `values` are the gear to prepare. */
static DeviceJob preparation = {.gear = &prepare_order};

/* ---- On the device thread ---- */

static void obey_start(DeviceJob *job) {
    Problem problem;
    job_inbox_finish(job, fleet_open(&problem) ? NULL : problem.text);
}

static void obey_prepare(const gears_gear *gear) {
    Problem problem;
    if (fleet.devices)
        launch_prepare(gear);
    else
        fleet_open(&problem);
    forecast_end_preparation();
}

static bool is_drained(const void *unused) {
    (void)unused;
    flights_land();
    return !streams_command_count() && !job_inbox_has_fetches();
}

/* Gives true if the thread has retired. */
static bool obey_stop(Order *order) {
    wait_until(is_drained, NULL, WAIT_ATTENDING);
    fleet_close();
    pthread_mutex_lock(&life.lock);
    bool retires = job_inbox_is_empty();
    life.is_running = !retires;
    process_note_thread(!retires);
    pthread_mutex_unlock(&life.lock);
    order->has_retired = retires;
    order->thread = pthread_self();
    job_inbox_finish(&order->job, NULL);
    return retires;
}

/* Gives false once the thread has retired. */
static bool serve(DeviceJob *job) {
    if (job->gear == &stop_order) return !obey_stop((Order *)job);
    if (job->gear == &start_order)
        obey_start(job);
    else if (job->gear == &prepare_order)
        obey_prepare(job->values);
    else
        launch_plan(job);
    return true;
}

static void rest(uint64_t waited) {
    if (waited >= ALERT_NANOSECONDS) signals_glance(); /* PoCL also compiles at a first launch */
    if (streams_command_count() || waited < ALERT_NANOSECONDS) {
        wait_pause(waited);
        return;
    }
    lodging_collect();
    if (waited < HOARDING_NANOSECONDS) {
        job_inbox_wait(HOARDING_NANOSECONDS);
        return;
    }
    FOR_EACH_DEVICE (device) buffers_free_spare(device);
    job_inbox_wait(JOB_INBOX_FOR_EVER);
}

/* In a run of launches the streams are polled only now and then. */
static bool should_attend(unsigned launches) {
    return launches % LAUNCHES_PER_POLL == 0 || job_inbox_has_fetches() || streams_have_transfers();
}

static void serve_until_retired(void) {
    unsigned launches = 0;
    for (uint64_t since = 0;;) {
        process_heed_exit();
        job_inbox_open();
        DeviceJob *job = wait_is_crowded() ? NULL : job_inbox_next_other();
        if (job && !serve(job)) return;
        bool has_moved = (!job || should_attend(++launches)) && wait_attend();
        if (job || has_moved || copiers_help())
            since = 0;
        else if (!since)
            since = clock_nanoseconds();
        else if (job_inbox_is_empty() || wait_is_crowded())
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
    serve_until_retired();
    if (is_saved) sigaltstack(&signal_stack, NULL);
    return unused;
}

/* ---- On the others ---- */

static void start_afresh_in_child(void) {
    pthread_mutex_init(&life.lock, NULL);
    life.is_running = false;
    job_inbox_forget();
    residency_reset_locks();
    process_note_fork();
    forecast_end_preparation();
    forecast_note_closed();
    if (process_has_lost_driver()) forecast_note_no_device();
}

static int watch_forks(void) {
    int error = life.watches_forks ? 0 : pthread_atfork(pins_distrust, NULL, start_afresh_in_child);
    life.watches_forks = !error;
    return error;
}

/* Gives 0 or an errno value. */
static int start_thread(void) {
    pthread_attr_t attributes;
    int error = watch_forks();
    if (!error) error = pthread_attr_init(&attributes);
    if (error) return error;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    job_inbox_prepare();
    sigset_t previous;
    signals_block(&previous);
    pthread_t thread;
    error = pthread_create(&thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    life.is_running = error == 0;
    return error;
}

static bool post(DeviceJob *job, Problem *problem) {
    if (process_has_lost_driver())
        return problem_set(problem, "OpenCL cannot be used in a forked child, once its parent has used it");
    process_note_job();
    const bool is_preparation = job == &preparation;
    pthread_mutex_lock(&life.lock);
    int error = life.is_running ? 0 : start_thread();
    const bool is_posted = !error && !(is_preparation && life.is_ending);
    if (is_posted) job_inbox_put(job, !is_preparation);
    pthread_mutex_unlock(&life.lock);
    return is_posted || problem_set(problem, "cannot start the device's thread: %s", strerror(error));
}

/* With no thread to call `done` on, the caller's has to do. */
static void hand_over(DeviceJob *job) {
    Problem problem;
    if (!post(job, &problem)) job->done(job, problem.text);
}

void device_launch(DeviceJob *job) { hand_over(job); }
void device_fetch(DeviceJob *job) { hand_over(job); }

void device_prepare(const gears_gear *gear) {
    if (!gear->kernel || !forecast_begin_preparation()) return;
    preparation.values = gear;
    Problem problem;
    if (!post(&preparation, &problem)) forecast_end_preparation();
}

static void wait_for_preparation(void *unused) {
    (void)unused;
    while (forecast_is_preparing() && !process_is_device_thread()) clock_nap(PREPARATION_POLL_MICROSECONDS);
}

void device_await_preparation(void) {
    pthread_mutex_lock(&life.lock);
    life.is_ending = true;
    pthread_mutex_unlock(&life.lock);
    wait_for_preparation(NULL);
}

/* A driver that is still loading registers exit handlers later than any of ours can be. But exit first runs
 * the destructors of its caller's thread-local objects, so the main thread gets one. */
extern int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library)
    __attribute__((weak));

__attribute__((constructor)) static void guard_main_thread(void) {
    if (__cxa_thread_atexit_impl && gettid() == getpid())
        __cxa_thread_atexit_impl(wait_for_preparation, NULL, &life);
}

static void order_done(DeviceJob *job, const char *error) {
    Order *order = (Order *)job;
    order->has_failed = error != NULL;
    if (error) problem_set(&order->problem, "%s", error);
    sem_post(&order->is_done);
}

static void give_order(Order *order, const gears_gear *kind) {
    *order = (Order){.job = {.gear = kind, .done = order_done}};
    sem_init(&order->is_done, 0, 0);
    hand_over(&order->job);
    while (sem_wait(&order->is_done) != 0) continue; /* a signal handler ran */
    sem_destroy(&order->is_done);
}

const char *device_start(char *error, size_t error_size) {
    const char *name = device_running_name();
    while (!name) { /* again only if another thread stopped it at once */
        Order order;
        give_order(&order, &start_order);
        if (order.has_failed) {
            (void)snprintf(error, error_size, "%s", order.problem.text);
            return NULL;
        }
        name = device_running_name();
    }
    return name;
}

void device_stop(void) {
    pthread_mutex_lock(&life.lock);
    bool is_running = life.is_running;
    pthread_mutex_unlock(&life.lock);
    /* The device thread gets here if a callback or the driver calls exit. It cannot wait for itself. */
    if (!is_running || process_is_device_thread()) return;
    Order order;
    give_order(&order, &stop_order);
    if (order.has_retired) pthread_join(order.thread, NULL);
}
