/* Drives the device layer alone: it stands in for data gears, generated kernels, the trace and the scheduler.
 */
#ifndef GEARS_DEVICE_FIXTURE_H
#define GEARS_DEVICE_FIXTURE_H

#include "device/cl/problem.h"
#include "device/device.h"
#include "unit.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Data gears ---- */

struct Data {
    int *elements;
    size_t bytes;
    Copies *_Atomic copies;
};

char *data_memory(const Data *data) { return (char *)data->elements; }
size_t data_bytes(const Data *data) { return data->bytes; }
bool data_is_plain(const Data *data) { return !data->elements; }
Copies *data_copies(const Data *data) { return data->copies; }
void data_attach_copies(Data *data, Copies *copies) { data->copies = copies; }

/* Element i starts as i. */
static inline Data counting_ints(size_t count) {
    Data data = {.elements = malloc(count * sizeof(int) + 1), .bytes = count * sizeof(int)};
    if (!data.elements) abort();
    for (size_t i = 0; i < count; i++) data.elements[i] = (int)i;
    return data;
}

static inline void drop_copies(Data *data) {
    if (data->copies) data->copies->destroy(data->copies);
}

static inline void drop(Data *data) {
    drop_copies(data);
    free(data->elements);
}

static inline DeviceUse section(Data *data, size_t first, size_t count, gears_mode mode) {
    return (DeviceUse){.range = {data, first * sizeof(int), count * sizeof(int)}, .mode = mode};
}

static inline DeviceUse whole(Data *data, gears_mode mode) {
    return (DeviceUse){.range = {data, 0, data->bytes}, .mode = mode};
}

/* ---- The trace. Its header would bring in the real data gears. ---- */

atomic_bool trace_on;
static _Atomic size_t traced_commands[3], traced_bytes[3];

void trace_name_device(const char *name) { (void)name; }

void trace_command(struct Call *call, unsigned command, uint64_t start, uint64_t end, size_t bytes) {
    (void)call;
    traced_commands[command] += start <= end;
    traced_bytes[command] += bytes;
}

/* ---- Gears ---- */

#define DATA(name) "global uchar *" #name ", ulong " #name "_offset, ulong " #name "_count, "
#define EXTENT "ulong nx, ulong ny, ulong nz, global uint *status, ulong slots"
#define INTS(name) "((global int *)(" #name " + " #name "_offset))"
#define EACH(index, d)                                                                                       \
    "for (ulong " #index " = get_global_id(" #d "); " #index " < n" #index "; " #index                       \
    " += get_global_size(" #d ")) "

static const gears_parameter int_parameter = {.name = "p",
                                              .type = {.size = 4, .alignment = 4, .kind = GEARS_KIND_SIGNED}};
static const gears_parameter *const int_parameters[] = {&int_parameter, &int_parameter};

/* to[x] = from[x] + step. Its wide form adds `wide_step` instead, so that a test can tell which ran. */
typedef struct Steps {
    int step, wide_step, unused; /* the size is not a multiple of 8 */
} Steps;

/* clang-format off */
static const gears_kernel add_kernel = {
    .source = "typedef struct { int step, wide_step, unused, padding; } Steps;\n"
              "kernel void gears_each(" DATA(from) DATA(to) "Steps steps, " EXTENT ") {\n"
                  EACH(x, 0) INTS(to) "[x] = " INTS(from) "[x] + steps.step;\n"
              "}\n"
              "kernel void gears_wide(" DATA(from) DATA(to) "Steps steps, " EXTENT ") {\n"
              "    for (ulong x = get_global_id(0) * 4; x < min(nx, (ulong)get_global_id(0) * 4 + 4); x++)\n"
                      INTS(to) "[x] = " INTS(from) "[x] + steps.wide_step;\n"
              "}\n",
    .width = 4,
    .wide_parameters = 2};
/* clang-format on */

static const gears_gear add_gear = {.name = "add",
                                    .kernel = &add_kernel,
                                    .data_parameters = int_parameters,
                                    .data_count = 2,
                                    .values_size = sizeof(Steps)};

/* ---- Jobs ---- */

enum { MOST_USES = 8 };

typedef struct Job {
    DeviceJob job;
    DeviceUse uses[MOST_USES];
    Steps steps;
    sem_t is_out_of_the_way, is_done;
    bool was_issued;
    char error[1024];
} Job;

static inline void on_issued(DeviceJob *device_job) {
    Job *job = (Job *)device_job;
    job->was_issued = true;
    sem_post(&job->is_out_of_the_way);
}

static inline void on_done(DeviceJob *device_job, const char *error) {
    Job *job = (Job *)device_job;
    if (error) snprintf(job->error, sizeof job->error, "%s", error);
    if (!job->was_issued) sem_post(&job->is_out_of_the_way);
    sem_post(&job->is_done);
}

static inline void prepare(Job *job, const gears_gear *gear, size_t nx, const DeviceUse *uses, size_t count) {
    *job = (Job){.job = {.gear = gear,
                         .values = &job->steps,
                         .extent = {nx, 1, 1},
                         .uses = job->uses,
                         .use_count = count,
                         .elementwise = gear == &add_gear ? 3 : 0,
                         .issued = on_issued,
                         .done = on_done}};
    if (count) memcpy(job->uses, uses, count * sizeof *uses);
    sem_init(&job->is_out_of_the_way, 0, 0);
    sem_init(&job->is_done, 0, 0);
}

static inline void prepare_add(Job *job, DeviceUse from, DeviceUse to, int step) {
    prepare(job, &add_gear, to.range.bytes / sizeof(int), (DeviceUse[]){from, to}, 2);
    job->steps = (Steps){.step = step, .wide_step = step};
}

static inline bool meets_no_poison(DeviceJob *job) {
    (void)job;
    return false;
}

/* Has the layer treat the job as a follower of kernels that may fail; with `record_words`, as one of them. */
static inline void may_fail(Job *job, size_t record_words) {
    static const DeviceFailureHooks hooks = {.meets_poison = meets_no_poison};
    job->job.record_words = record_words;
    job->job.is_early = true;
    job->job.failures = &hooks;
}

/* Returns once later uses may be handed over. */
static inline void launch(Job *job) {
    device_launch(&job->job);
    sem_wait(&job->is_out_of_the_way);
}

/* The job's error, which is empty if it had none. */
static inline const char *finish(Job *job) {
    sem_wait(&job->is_done);
    return job->error;
}

static inline const char *run(Job *job) {
    launch(job);
    return finish(job);
}

static inline void add(DeviceUse from, DeviceUse to, int step) {
    Job job;
    prepare_add(&job, from, to, step);
    assert_string_equal(run(&job), "");
}

static inline void increase(Data *data, size_t first, size_t count, int step) {
    add(section(data, first, count, GEARS_IN), section(data, first, count, GEARS_INOUT), step);
}

static inline void launch_next_job(DeviceJob *job) { device_launch(&((Job *)job + 1)->job); }

/* Each is handed over as the one before is issued, as the scheduler does. It returns at once. */
static inline void launch_chain(Job *jobs, size_t count) {
    for (size_t i = 0; i + 1 < count; i++) jobs[i].job.issued = launch_next_job;
    device_launch(&jobs[0].job);
}

static inline void start_fetch(Job *job, DeviceUse use) {
    prepare(job, NULL, 0, &use, 1);
    device_fetch(&job->job);
}

/* Launches are taken in order, and so are fetches. Once this returns, all earlier jobs have been planned. */
static inline void catch_up(void) {
    static const gears_gear kernelless = {.name = "kernelless"};
    Job job;
    prepare(&job, &kernelless, 0, NULL, 0);
    run(&job);
    start_fetch(&job, (DeviceUse){.mode = GEARS_IN});
    finish(&job);
}

static inline void use_on_host(DeviceUse use) {
    if (!use.range.data->copies || device_host_may_use(&use)) return;
    Job job;
    start_fetch(&job, use);
    assert_string_equal(finish(&job), "");
}

/* ---- Checks ---- */

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        const char *whole_text = (text);                                                                     \
        if (!strstr(whole_text, part)) fail_msg("`%s` is not in `%s`", part, whole_text);                    \
    } while (0)

static inline DeviceTraffic traffic_since_last_call(void) {
    static DeviceTraffic last;
    DeviceTraffic before = last;
    last = device_traffic();
    return (DeviceTraffic){last.bytes_up - before.bytes_up, last.bytes_down - before.bytes_down,
                           last.uploads - before.uploads, last.downloads - before.downloads};
}

#define assert_ints_moved(up, down)                                                                          \
    do {                                                                                                     \
        DeviceTraffic moved = traffic_since_last_call();                                                     \
        assert_int_equal(moved.bytes_up, (up) * sizeof(int));                                                \
        assert_int_equal(moved.bytes_down, (down) * sizeof(int));                                            \
    } while (0)

/* The driver's own functions, for tests that put others in their place. */
static Opencl driver;

/* Unless a test says otherwise, data is copied as it would be for a card, and no file is written. */
static inline void reset_settings(void) {
    setenv("GEARS_DEVICE_COPY", "1", 1);
    setenv("GEARS_KERNEL_CACHE", "0", 1);
    unsetenv("GEARS_DEVICE_MEMORY");
}

/* Makes the device pass for an NVIDIA card. */
static inline cl_int as_if_nvidia(cl_device_id id, cl_uint question, OPENCL_ANSWER) {
    static const char extensions[] = "cl_nv_device_attribute_query";
    switch (question) {
    case CL_DEVICE_EXTENSIONS:
        if (answer) memcpy(answer, extensions, sizeof extensions);
        if (answer_size) *answer_size = sizeof extensions;
        return CL_SUCCESS;
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: *(cl_uint *)answer = 1; return CL_SUCCESS;
    case CL_DEVICE_TYPE: *(cl_ulong *)answer = CL_DEVICE_TYPE_GPU; return CL_SUCCESS;
    default: return driver.GetDeviceInfo(id, question, size, answer, answer_size);
    }
}

static inline int load_driver(void **state) {
    (void)state;
    reset_settings();
    Problem problem;
    if (!opencl_load(&problem)) fail_msg("%s", problem.text);
    driver = opencl;
    return 0;
}

static inline int stop_device(void **state) {
    (void)state;
    device_stop();
    opencl = driver;
    reset_settings();
    return device_is_busy();
}

#endif
