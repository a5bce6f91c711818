/* A driver that fails: each job ends with the right result or a named error, and nothing is left behind. */
#include "device_fixture.h"

#include "device/launch/host_gear.h"

#include <ftw.h>

static atomic_int calls_until_fault, faults, live_objects;
static _Atomic cl_int fault_code, command_status;
static const char *_Atomic faulty_call; /* "" stands for any */
static atomic_bool stays_faulty;

static bool fails(const char *name) {
    const char *faulty = faulty_call;
    if (!faulty || (*faulty && strcmp(name, faulty) != 0)) return false;
    if (calls_until_fault-- != 0 && !(faults && stays_faulty)) return false;
    faults++;
    return true;
}

static void arm(const char *name, int successes_first, cl_int code) {
    faults = 0;
    calls_until_fault = successes_first;
    fault_code = code;
    faulty_call = name;
}

/* For a call that is made even when it is said to fail, since nothing else could do its work. */
static cl_int outcome_of(const char *name, cl_int code) { return fails(name) ? fault_code : code; }

/* Stand-ins for the driver's functions. `made` is whether the call leaves an object to release. */
#define CALL(name, made, parameters, arguments)                                                              \
    static cl_int faulty_##name parameters {                                                                 \
        cl_int code = fails(#name) ? fault_code : driver.name arguments;                                     \
        live_objects += code == CL_SUCCESS && (made);                                                        \
        return code;                                                                                         \
    }
#define CREATE(result, name, parameters, arguments)                                                          \
    static result faulty_##name parameters {                                                                 \
        *code = fault_code;                                                                                  \
        result object = fails(#name) ? NULL : driver.name arguments;                                         \
        live_objects += object != NULL;                                                                      \
        return object;                                                                                       \
    }
#define RELEASE(type, name)                                                                                  \
    static cl_int faulty_##name(type object) {                                                               \
        live_objects--;                                                                                      \
        return outcome_of(#name, driver.name(object));                                                       \
    }
#define WAIT wait_count, wait_for, event
#define ANSWER size, answer, answer_size

/* clang-format off */
CALL(GetPlatformIDs, false, (cl_uint n, cl_platform_id *p, cl_uint *c), (n, p, c))
CALL(GetPlatformInfo, false, (cl_platform_id p, cl_uint q, OPENCL_ANSWER), (p, q, ANSWER))
CALL(GetDeviceIDs, false, (cl_platform_id p, cl_ulong t, cl_uint n, cl_device_id *d, cl_uint *c),
     (p, t, n, d, c))
CREATE(cl_command_queue, CreateCommandQueue, (cl_context c, cl_device_id d, cl_ulong p, cl_int *code),
       (c, d, p, code))
CREATE(cl_mem, CreateBuffer, (cl_context c, cl_ulong f, size_t n, void *h, cl_int *code), (c, f, n, h, code))
CREATE(cl_kernel, CreateKernel, (cl_program p, const char *n, cl_int *code), (p, n, code))
CREATE(void *, EnqueueMapBuffer, (cl_command_queue q, cl_mem m, cl_uint b, cl_ulong f, size_t o, size_t n,
       OPENCL_EVENTS, cl_int *code), (q, m, b, f, o, n, WAIT, code))
CALL(GetKernelInfo, false, (cl_kernel k, cl_uint q, OPENCL_ANSWER), (k, q, ANSWER))
CALL(GetKernelWorkGroupInfo, false, (cl_kernel k, cl_device_id d, cl_uint q, OPENCL_ANSWER), (k, d, q, ANSWER))
CALL(SetKernelArg, false, (cl_kernel k, cl_uint i, size_t n, const void *v), (k, i, n, v))
CALL(EnqueueNDRangeKernel, event, (cl_command_queue q, cl_kernel k, cl_uint n, const size_t *o,
     const size_t *g, const size_t *l, OPENCL_EVENTS), (q, k, n, o, g, l, WAIT))
CALL(EnqueueReadBuffer, event, (cl_command_queue q, cl_mem m, cl_uint b, size_t o, size_t n, void *h,
     OPENCL_EVENTS), (q, m, b, o, n, h, WAIT))
CALL(EnqueueWriteBuffer, event, (cl_command_queue q, cl_mem m, cl_uint b, size_t o, size_t n, const void *h,
     OPENCL_EVENTS), (q, m, b, o, n, h, WAIT))
CALL(EnqueueMarkerWithWaitList, event, (cl_command_queue q, OPENCL_EVENTS), (q, WAIT))
CALL(Flush, false, (cl_command_queue q), (q))
CALL(WaitForEvents, false, (cl_uint n, const cl_event *e), (n, e))
CALL(GetEventProfilingInfo, false, (cl_event e, cl_uint q, OPENCL_ANSWER), (e, q, ANSWER))
CALL(GetProgramBuildInfo, false, (cl_program p, cl_device_id d, cl_uint q, OPENCL_ANSWER), (p, d, q, ANSWER))
RELEASE(cl_command_queue, ReleaseCommandQueue)
RELEASE(cl_mem, ReleaseMemObject)
RELEASE(cl_kernel, ReleaseKernel)
RELEASE(cl_event, ReleaseEvent)

#define REPLACED(F) F(GetPlatformIDs) F(GetPlatformInfo) F(GetDeviceIDs) F(GetDeviceInfo) F(CreateContext)   \
    F(CreateCommandQueue) F(CreateBuffer) F(CreateProgramWithSource) F(BuildProgram) F(CreateKernel)         \
    F(GetKernelInfo) F(GetKernelWorkGroupInfo) F(SetKernelArg) F(EnqueueNDRangeKernel) F(EnqueueReadBuffer)  \
    F(EnqueueWriteBuffer) F(EnqueueMapBuffer) F(EnqueueUnmapMemObject) F(EnqueueMarkerWithWaitList) F(Flush) \
    F(WaitForEvents) F(GetEventInfo) F(GetEventProfilingInfo) F(ReleaseContext) F(ReleaseCommandQueue)       \
    F(ReleaseMemObject) F(ReleaseProgram) F(ReleaseKernel) F(ReleaseEvent) F(Finish) F(GetProgramInfo)       \
    F(CreateProgramWithBinary) F(GetProgramBuildInfo)
/* clang-format on */

static cl_int faulty_GetDeviceInfo(cl_device_id id, cl_uint question, OPENCL_ANSWER) {
    return fails("GetDeviceInfo") ? fault_code : as_if_nvidia(id, question, ANSWER);
}

static cl_int faulty_EnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *host, OPENCL_EVENTS) {
    live_objects--;
    return outcome_of("EnqueueUnmapMemObject", driver.EnqueueUnmapMemObject(queue, memory, host, WAIT));
}

static cl_int faulty_Finish(cl_command_queue queue) { return outcome_of("Finish", driver.Finish(queue)); }

/* A `command_status` other than CL_COMPLETE is what every command is seen to have. Polls that would find a
 * command unfinished are spared, so that the calls of a run are much the same each time. */
static cl_int faulty_GetEventInfo(cl_event event, cl_uint question, OPENCL_ANSWER) {
    cl_int code = driver.GetEventInfo(event, question, ANSWER);
    if (command_status != CL_COMPLETE) *(cl_int *)answer = command_status;
    return *(cl_int *)answer == CL_COMPLETE && fails("GetEventInfo") ? fault_code : code;
}

/* A build would take most of the time of a run, so one context and its programs serve all runs. */
static struct {
    cl_context context;
    struct {
        cl_program program;
        bool is_built;
    } programs[2];
} kept;

static cl_context faulty_CreateContext(const intptr_t *properties, cl_uint count, const cl_device_id *ids,
                                       void (*notify)(const char *, const void *, size_t, void *),
                                       void *argument, cl_int *code) {
    if (!kept.context) kept.context = driver.CreateContext(properties, count, ids, notify, argument, code);
    *code = fails("CreateContext") ? fault_code : CL_SUCCESS;
    live_objects += !*code;
    return *code ? NULL : kept.context;
}

static cl_program faulty_CreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                                 const size_t *lengths, cl_int *code) {
    const size_t slot = *texts != add_kernel.source;
    if (!kept.programs[slot].program)
        kept.programs[slot].program = driver.CreateProgramWithSource(context, count, texts, lengths, code);
    *code = fails("CreateProgramWithSource") ? fault_code : CL_SUCCESS;
    live_objects += !*code;
    return *code ? NULL : kept.programs[slot].program;
}

static cl_int faulty_BuildProgram(cl_program program, cl_uint count, const cl_device_id *ids,
                                  const char *options, void (*notify)(cl_program, void *), void *argument) {
    bool *is_built = &kept.programs[program != kept.programs[0].program].is_built;
    if (!*is_built)
        *is_built = driver.BuildProgram(program, count, ids, options, notify, argument) == CL_SUCCESS;
    return fails("BuildProgram") ? fault_code : CL_SUCCESS;
}

/* A program's binary is its address. */
static cl_int faulty_GetProgramInfo(cl_program program, cl_uint question, OPENCL_ANSWER) {
    (void)size, (void)answer_size;
    if (fails("GetProgramInfo")) return fault_code;
    if (question == CL_PROGRAM_BINARY_SIZES)
        *(size_t *)answer = sizeof(cl_program);
    else
        memcpy(*(void **)answer, (const void *)&program, sizeof(cl_program));
    return CL_SUCCESS;
}

static cl_program faulty_CreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *ids,
                                                 const size_t *lengths, const unsigned char **binaries,
                                                 cl_int *statuses, cl_int *code) {
    (void)context, (void)count, (void)ids, (void)statuses;
    cl_program program = NULL;
    *code = outcome_of("CreateProgramWithBinary", CL_SUCCESS);
    if (!*code) memcpy((void *)&program, *binaries, *lengths);
    live_objects += !*code;
    return program;
}

static cl_int count_release(const char *name, const void *object) {
    live_objects -= object != NULL;
    return outcome_of(name, CL_SUCCESS);
}

static cl_int faulty_ReleaseContext(cl_context context) { return count_release("ReleaseContext", context); }
static cl_int faulty_ReleaseProgram(cl_program program) { return count_release("ReleaseProgram", program); }

static int set_up(void **state) {
    load_driver(state);
#define REPLACE(name) opencl.name = faulty_##name;
    REPLACED(REPLACE)
    return 0;
}

static void stop_and_check_for_leaks(void) {
    device_stop();
    faulty_call = NULL;
    assert_false(device_is_busy());
    assert_int_equal(live_objects, 0);
}

/* Only takes scratch memory. */
static const char *run_idle_host_gear(DeviceJob *job) {
    (void)job;
    HostGear *host_gear = host_gear_current();
    if (!host_gear_scratch(host_gear, 100)) host_gear->status = GEARS_DEVICE_ERROR;
    return NULL;
}

static const gears_gear idle_gear = {.name = "idle",
                                     .kernel = &(const gears_kernel){.host = &idle_gear},
                                     .data_parameters = int_parameters,
                                     .data_count = 2};

enum { LINKS = 8, TIMED = 2, HOST_GEAR = 4, REDUCING = LINKS - 1 };

static void prepare_link(Job *job, int link, Data *data, int *sum) {
    prepare_add(job, whole(data, GEARS_IN), whole(data, GEARS_INOUT), 1);
    job->job.is_timed = link == TIMED;
    may_fail(job, link == 1 || link == HOST_GEAR - 1 ? 3 : 0);
    if (link == HOST_GEAR) {
        job->job.gear = &idle_gear;
        job->job.run_host_gear = run_idle_host_gear;
    } else if (link == REDUCING) {
        prepare_add(job, section(data, 1, 1, GEARS_IN), section(data, 0, 1, GEARS_REDUCE_ADD), 1);
        job->uses[1].reduction = sum;
    }
}

static bool has_failed(Job *job) {
    if (*finish(job)) assert_contains(job->error, opencl_error_name(fault_code));
    return *job->error;
}

/* Adds 1 to two data gears by turns, and fetches them. Gives how many jobs failed. */
static int run_chain_and_check(size_t count) {
    Data data[2] = {counting_ints(count), counting_ints(count)};
    Job jobs[LINKS];
    int added[2] = {0}, failed = 0, sum = 0;
    for (int i = 0; i < LINKS; i++) {
        prepare_link(&jobs[i], i, &data[i / 3 % 2], &sum);
        launch(&jobs[i]);
        added[i / 3 % 2] += jobs[i].was_issued && i != HOST_GEAR && i != REDUCING;
    }
    for (int i = 0; i < LINKS; i++) failed += has_failed(&jobs[i]);
    if (!*jobs[REDUCING].error) assert_int_equal(sum, 2 + added[REDUCING / 3 % 2]);
    for (int side = 0; side < 2; side++) {
        Job fetch;
        start_fetch(&fetch, whole(&data[side], GEARS_IN));
        failed += has_failed(&fetch);
        for (size_t i = 0; i < count && !*fetch.error; i++)
            if (data[side].elements[i] != (int)i + added[side])
                fail_msg("element %zu is %d", i, data[side].elements[i]);
        drop(&data[side]);
    }
    stop_and_check_for_leaks();
    return failed;
}

typedef struct Sweep {
    const char *call, *copies, *memory;
    size_t count;
    int stride;
    cl_int code;
    bool stays_faulty;
} Sweep;

static void each_call_may_fail_in_turn(void **state) {
    const Sweep *sweep = *state;
    setenv("GEARS_DEVICE_COPY", sweep->copies, 1);
    setenv("GEARS_DEVICE_MEMORY", sweep->memory, 1);
    stays_faulty = sweep->stays_faulty;
    int failed_runs = 0;
    faults = 1;
    for (int successes_first = 0; faults; successes_first += sweep->stride) {
        arm(sweep->call, successes_first, sweep->code);
        const int failed = run_chain_and_check(sweep->count);
        assert_true(faults || !failed);
        failed_runs += failed > 0;
    }
    assert_true(failed_runs > 0);
    stays_faulty = false;
    reset_settings();
}

static void a_failed_kernel_keeps_its_data_from_the_host(void **state) {
    setenv("GEARS_DEVICE_COPY", *state, 1);
    Data data = counting_ints(10);
    Job job;
    command_status = CL_OUT_OF_RESOURCES;
    prepare_add(&job, whole(&data, GEARS_OUT), whole(&data, GEARS_OUT), 1);
    assert_contains(run(&job), "the gear add: a queued command gave CL_OUT_OF_RESOURCES");
    command_status = CL_COMPLETE;
    assert_false(device_host_may_use((DeviceUse[]){whole(&data, GEARS_IN)}));
    start_fetch(&job, whole(&data, GEARS_IN));
    assert_contains(finish(&job), "CL_OUT_OF_RESOURCES");
    use_on_host(whole(&data, GEARS_OUT));
    assert_true(device_host_may_use((DeviceUse[]){whole(&data, GEARS_INOUT)}));
    stop_and_check_for_leaks();
    increase(&data, 0, 10, 1);
    drop(&data);
    stop_and_check_for_leaks();
    reset_settings();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void a_fault_at_the_kernel_cache_fails_nothing(void **state) {
    (void)state;
    /* The first two keep the binary from being stored, the third stores it, and the others would load it. */
    static const struct {
        const char *call;
        int successes_first, faults;
    } steps[] = {{"GetProgramInfo", 0, 1},
                 {"GetProgramInfo", 1, 1},
                 {"CreateProgramWithBinary", 0, 0},
                 {"CreateProgramWithBinary", 0, 1},
                 {"BuildProgram", 0, 1}};
    char folder[] = "/tmp/gears-cache-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("XDG_CACHE_HOME", folder, 1);
    setenv("GEARS_KERNEL_CACHE", "1", 1);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        arm(steps[i].call, steps[i].successes_first, CL_OUT_OF_HOST_MEMORY);
        Data data = counting_ints(10);
        increase(&data, 0, 10, 1);
        drop(&data);
        stop_and_check_for_leaks();
        assert_int_equal(faults, steps[i].faults);
    }
    assert_int_equal(nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS), 0);
    reset_settings();
}

static void evicts_when_the_driver_has_no_room(void **state) {
    (void)state;
    Data data[2] = {counting_ints(1000), counting_ints(1000)};
    increase(&data[0], 0, 1000, 1);
    arm("EnqueueWriteBuffer", 0, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    increase(&data[1], 0, 1000, 1);
    assert_int_equal(faults, 1);
    assert_int_equal(data[0].elements[999], 1000);
    for (int i = 0; i < 2; i++) drop(&data[i]);
    stop_and_check_for_leaks();
}

/* On a card, the submit thread queues the kernels of a long chain. `state` names the call that fails. */
static void a_long_chain_ends_well_or_names_the_error(void **state) {
    enum { LONG_CHAIN = 300 };
    static Job links[LONG_CHAIN];
    Data data = counting_ints(100);
    for (int i = 0; i < LONG_CHAIN; i++)
        prepare_add(&links[i], whole(&data, GEARS_IN), whole(&data, GEARS_INOUT), 1);
    arm(*state, 40, CL_OUT_OF_HOST_MEMORY);
    launch_chain(links, LONG_CHAIN);
    int link = 0;
    while (link < LONG_CHAIN && !has_failed(&links[link])) link++;
    catch_up();
    Job fetch;
    start_fetch(&fetch, whole(&data, GEARS_IN));
    assert_int_equal(has_failed(&fetch), faults);
    assert_int_equal(link < LONG_CHAIN, faults);
    if (!faults) assert_int_equal(data.elements[99], 99 + LONG_CHAIN);
    stop_and_check_for_leaks();
    drop(&data);
}

/* It runs in slices, and does not fill its last part. */
enum { LARGE = (2 << 20) + 12345 };

#define SWEEP(name, ...)                                                                                     \
    {                                                                                                        \
        name, each_call_may_fail_in_turn, NULL, NULL, &(Sweep) { __VA_ARGS__ }                               \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        SWEEP("any call, evicting", "", "1", "1900", 250, 1, CL_OUT_OF_HOST_MEMORY, false),
        SWEEP("any call, sharing memory", "", "0", "", 100, 1, CL_OUT_OF_RESOURCES, false),
        SWEEP("every call from one on", "", "1", "1900", 250, 3, CL_OUT_OF_RESOURCES, true),
        SWEEP("a large upload", "EnqueueWriteBuffer", "1", "", LARGE, 7, CL_OUT_OF_HOST_MEMORY, false),
        SWEEP("a large download", "EnqueueReadBuffer", "1", "", LARGE, 4, CL_OUT_OF_HOST_MEMORY, false),
        cmocka_unit_test_prestate(a_failed_kernel_keeps_its_data_from_the_host, "0"),
        cmocka_unit_test_prestate(a_failed_kernel_keeps_its_data_from_the_host, "1"),
        cmocka_unit_test_prestate(a_long_chain_ends_well_or_names_the_error, "none"),
        cmocka_unit_test_prestate(a_long_chain_ends_well_or_names_the_error, "EnqueueNDRangeKernel"),
        cmocka_unit_test(evicts_when_the_driver_has_no_room),
        cmocka_unit_test(a_fault_at_the_kernel_cache_fails_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, stop_device);
}
