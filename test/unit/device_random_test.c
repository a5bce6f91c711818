/* Random sections, modes and places give what a serial run gives. Launches are not waited for, so the host
 * meets transfers and kernels in flight. GEARS_TEST_SEED varies the runs, and GEARS_TEST_ROUNDS adds more. */
#include "device_fixture.h"

#include "device/launch/host_gear.h"

enum { GEARS = 4, MOST_STEPS = 1500 };

typedef struct Trial {
    size_t ints, longest, steps; /* of each data gear, of a section, and of the run */
    const char *memory, *copies;
    bool is_nvidia, has_strict_queues, uses_one_device;
    bool is_mostly_kernels; /* so that long runs of them form */
} Trial;

typedef struct Run {
    const Trial *trial;
    uint64_t seed;
    Data data[GEARS], model[GEARS];
    Job jobs[MOST_STEPS];
    size_t launched, finished;
} Run;

/* Copies `from` to `to` by way of scratch memory. */
static const char *run_copying_host_gear(DeviceJob *job) {
    (void)job;
    HostGear *host_gear = host_gear_current();
    const gears_opencl_region from = host_gear->regions[0], to = host_gear->regions[1];
    if (!to.bytes) return NULL;
    if (from.offset % sizeof(int) || to.offset % sizeof(int)) return "an offset is not in elements";
    cl_mem scratch = host_gear_scratch(host_gear, to.bytes);
    if (!scratch) return "there is no scratch memory";
    cl_command_queue queue = host_gear_queue(host_gear);
    return opencl.EnqueueCopyBuffer(queue, from.memory, scratch, from.offset, 0, to.bytes, 0, NULL, NULL) ||
                   opencl.EnqueueCopyBuffer(queue, scratch, to.memory, 0, to.offset, to.bytes, 0, NULL, NULL)
               ? "a copy failed"
               : NULL;
}

static const gears_gear copy_gear = {.name = "copy",
                                     .kernel = &(const gears_kernel){.host = &copy_gear},
                                     .data_parameters = int_parameters,
                                     .data_count = 2};

static size_t below(Run *run, size_t limit) { return random_below(&run->seed, limit); }

/* Now and then it is the first, which is aligned. */
static size_t first_of(Run *run, size_t count) {
    return below(run, 4) ? below(run, run->trial->ints - count + 1) : 0;
}

static void step_on_host(Run *run, size_t gear, size_t first, size_t count, gears_mode mode) {
    int *elements = run->data[gear].elements;
    int *model = run->model[gear].elements;
    use_on_host(section(&run->data[gear], first, count, mode));
    if (mode != GEARS_OUT && memcmp(elements + first, model + first, count * sizeof(int)) != 0)
        fail_msg("data gear %zu differs in [%zu:%zu] after %zu launches", gear, first, count, run->launched);
    if (mode == GEARS_IN) return;
    for (size_t i = first; i < first + count; i++) elements[i] = model[i] = model[i] / 2 + 5;
}

static void step_on_device(Run *run, size_t target, size_t to, size_t count) {
    const size_t source = below(run, GEARS);
    size_t from = first_of(run, count);
    const bool is_in_place = source == target && from < to + count && to < from + count;
    if (is_in_place) from = to;
    const int step = (int)below(run, run->trial->is_mostly_kernels ? 200 : 5);
    Job *job = &run->jobs[run->launched++];
    prepare_add(job, section(&run->data[source], from, count, GEARS_IN),
                section(&run->data[target], to, count, GEARS_OUT + below(run, 2)), step);
    if (step == 0) {
        job->job.gear = &copy_gear;
        job->job.run_host_gear = run_copying_host_gear;
    }
    job->job.is_timed = below(run, run->trial->is_mostly_kernels ? 200 : 8) == 0;
    launch(job);
    for (size_t i = 0; i < count; i++)
        run->model[target].elements[to + i] = run->model[source].elements[from + i] + step;
}

static void finish_all(Run *run) {
    while (run->finished < run->launched) assert_string_equal(finish(&run->jobs[run->finished++]), "");
}

static void make(Run *run, size_t gear) {
    run->data[gear] = counting_ints(run->trial->ints);
    run->model[gear] = counting_ints(run->trial->ints);
}

static void take_step(Run *run) {
    const size_t count = below(run, 1 + (below(run, 3) ? run->trial->longest : run->trial->longest / 50));
    const size_t gear = below(run, GEARS);
    const size_t kind = below(run, run->trial->is_mostly_kernels ? 1500 : 60);
    if (kind == 0) {
        finish_all(run);
        drop(&run->data[gear]);
        drop(&run->model[gear]);
        make(run, gear);
    } else if (kind < 18) {
        step_on_host(run, gear, first_of(run, count), count, GEARS_IN + below(run, 3));
    } else {
        step_on_device(run, gear, first_of(run, count), count);
    }
}

static void run_trial(const Trial *trial, uint64_t seed) {
    static Run run;
    run.trial = trial;
    run.seed = seed;
    run.launched = run.finished = 0;
    for (size_t gear = 0; gear < GEARS; gear++) make(&run, gear);
    for (size_t step = 0; step < trial->steps; step++) take_step(&run);
    finish_all(&run);
    for (size_t gear = 0; gear < GEARS; gear++) {
        step_on_host(&run, gear, 0, trial->ints, GEARS_IN);
        drop(&run.data[gear]);
        drop(&run.model[gear]);
    }
}

static cl_int as_if_unknown(cl_platform_id id, cl_uint question, OPENCL_ANSWER) {
    cl_int code = driver.GetPlatformInfo(id, question, size, answer, answer_size);
    if (answer) *(char *)answer = '?';
    return code;
}

static uint64_t setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : 1;
}

static void matches_a_serial_run(void **state) {
    const Trial *trial = *state;
    setenv("GEARS_DEVICE_MEMORY", trial->memory, 1);
    setenv("GEARS_DEVICE_COPY", trial->copies, 1);
    if (trial->is_nvidia) opencl.GetDeviceInfo = as_if_nvidia;
    if (trial->has_strict_queues) opencl.GetPlatformInfo = as_if_unknown;
    device_share(0, trial->uses_one_device ? 2 : 1);
    for (uint64_t round = 0; round < setting("GEARS_TEST_ROUNDS"); round++)
        run_trial(trial, setting("GEARS_TEST_SEED") + round);
}

#define TRIAL(name, ...)                                                                                     \
    {                                                                                                        \
        name, matches_a_serial_run, NULL, stop_device, &(Trial) { __VA_ARGS__ }                              \
    }

int main(void) {
    setenv("POCL_DEVICES", "pthread pthread", 1);
    const struct CMUnitTest tests[] = {
        TRIAL("small", 300, 60, MOST_STEPS, "", "1", .uses_one_device = true),
        TRIAL("shared memory", 300, 60, MOST_STEPS, "", "0", .uses_one_device = true),
        TRIAL("shared memory, two devices, evicting", 3000, 600, MOST_STEPS, "20K", "0", .is_nvidia = false),
        TRIAL("two devices, evicting", 3000, 600, MOST_STEPS, "20K", "1", .is_nvidia = false),
        TRIAL("long runs of kernels", 300, 60, MOST_STEPS, "", "1", .is_nvidia = true,
              .is_mostly_kernels = true),
        TRIAL("pinned in place, two devices", 100000, 100000, 400, "", "1", .is_nvidia = true),
        TRIAL("a buffer to one queue at a time", 500000, 400000, 100, "7M", "1", .has_strict_queues = true),
        TRIAL("large, in slices, evicting", 3500000, 3500000, 40, "44M", "1", .uses_one_device = true),
    };
    return cmocka_run_group_tests(tests, load_driver, NULL);
}
