/* Finding and choosing a device, on made-up platforms. */
#include "device_fixture.h"

#include "device/cl/selection.h"

#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct Fake {
    const char *name;
    cl_ulong type;
    cl_uint is_unified, address_bits;
} Fake;

static Fake fakes[] = {{"pthread-Xeon 7", CL_DEVICE_TYPE_CPU, 1, 64},
                       {"Old GPU", CL_DEVICE_TYPE_GPU, 0, 32},
                       {"Integrated GPU", CL_DEVICE_TYPE_GPU, 1, 64},
                       {"  GeForce RTX 4090 ", CL_DEVICE_TYPE_GPU, 0, 64}};

typedef struct Platform {
    cl_int code;
    cl_uint first, count;
} Platform;

static Platform platforms[] = {
    {CL_DEVICE_NOT_FOUND, 0, 0}, {CL_OUT_OF_RESOURCES, 0, 0}, {CL_SUCCESS, 0, 1}, {CL_SUCCESS, 1, 3}};
static cl_uint platform_count;

static cl_int fake_platforms(cl_uint room, cl_platform_id *ids, cl_uint *count) {
    for (cl_uint i = 0; i < platform_count && i < room; i++) ids[i] = (cl_platform_id)&platforms[i];
    *count = platform_count;
    return platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int answer_text(const char *text, size_t size, void *answer, size_t *used) {
    if (used) *used = strlen(text) + 1;
    snprintf(answer, size, "%s", text);
    return CL_SUCCESS;
}

static cl_int fake_platform_info(cl_platform_id id, cl_uint question, size_t size, void *answer,
                                 size_t *used) {
    (void)id, (void)question;
    return answer_text("Fake", size, answer, used);
}

static cl_int fake_devices(cl_platform_id id, cl_ulong type, cl_uint room, cl_device_id *ids,
                           cl_uint *count) {
    (void)type;
    const Platform *platform = (const Platform *)id;
    for (cl_uint i = 0; i < platform->count && i < room; i++)
        ids[i] = (cl_device_id)&fakes[platform->first + i];
    *count = platform->count;
    return platform->code;
}

static cl_int fake_device_info(cl_device_id id, cl_uint question, size_t size, void *answer, size_t *used) {
    const Fake *fake = (const Fake *)id;
    switch (question) {
    case CL_DEVICE_NAME: return answer_text(fake->name, size, answer, used);
    case CL_DEVICE_OPENCL_C_VERSION: return answer_text("OpenCL C 1.2", size, answer, used);
    case CL_DEVICE_TYPE: *(cl_ulong *)answer = fake->type; break;
    case CL_DEVICE_HOST_UNIFIED_MEMORY: *(cl_uint *)answer = fake->is_unified; break;
    case CL_DEVICE_ADDRESS_BITS: *(cl_uint *)answer = fake->address_bits; break;
    default:
        if (answer) memset(answer, 1, size);
    }
    return CL_SUCCESS;
}

static int use_fakes(void **state) {
    (void)state;
    opencl.GetPlatformIDs = fake_platforms;
    opencl.GetPlatformInfo = fake_platform_info;
    opencl.GetDeviceIDs = fake_devices;
    opencl.GetDeviceInfo = fake_device_info;
    return 0;
}

/* The name of the choice among the first `count` platforms, or why there is none. */
static const char *choose(cl_uint count, const char *setting) {
    static Problem outcome;
    platform_count = count;
    DeviceList list;
    if (!discovery_list(&list, &outcome)) return outcome.text;
    DeviceSelection selection;
    if (selection_make(&list, setting, (DeviceShare){0, 1}, &selection, &outcome))
        problem_set(&outcome, "%s", list.devices[selection.numbers[0]].name);
    discovery_free(&list);
    return outcome.text;
}

static void prefers_a_usable_discrete_gpu_on_any_platform(void **state) {
    (void)state;
    assert_string_equal(choose(4, NULL), "GeForce RTX 4090");
    assert_string_equal(choose(3, NULL), "pthread-Xeon 7");
}

static void obeys_a_number_or_part_of_a_name(void **state) {
    (void)state;
    assert_string_equal(choose(4, "0"), "pthread-Xeon 7");
    assert_string_equal(choose(4, "2"), "Integrated GPU");
    assert_string_equal(choose(4, "XEON"), "pthread-Xeon 7");
    assert_string_equal(choose(4, "gpu"), "Integrated GPU");
    assert_string_equal(choose(4, "4090"), "GeForce RTX 4090");
    assert_contains(choose(4, "1"), "lacks 64-bit addresses");
}

static void a_wish_that_matches_nothing_lists_the_devices(void **state) {
    (void)state;
    assert_contains(choose(4, "7"), "GEARS_DEVICE=7 matches no");
    assert_contains(choose(4, "radeon"), "0 (pthread-Xeon 7), 1 (Old GPU)");
}

/* The numbers that a process gets, and after a slash how many processes share each. */
static const char *deal(const char *setting, size_t index, size_t count) {
    static DeviceInfo infos[] = {{.name = "CPU"},
                                 {.name = "A", .is_gpu = true},
                                 {.name = "B", .is_gpu = true},
                                 {.name = "A", .is_gpu = true},
                                 {.name = "A", .is_gpu = true}};
    static Problem outcome;
    DeviceSelection selection;
    if (!selection_make(&(DeviceList){infos, sizeof infos / sizeof *infos}, setting,
                        (DeviceShare){index, count}, &selection, &outcome))
        return outcome.text;
    outcome.text[0] = '\0';
    for (size_t i = 0; i < selection.count; i++) problem_append(&outcome, "%zu", selection.numbers[i]);
    problem_append(&outcome, "/%zu", selection.sharers);
    return outcome.text;
}

static void uses_all_twins_and_shares_them_out(void **state) {
    (void)state;
    assert_string_equal(deal(NULL, 0, 1), "134/1");
    assert_string_equal(deal("b", 0, 1), "2/1");
    assert_string_equal(deal("2,0,2", 0, 1), "20/1");
    assert_contains(deal("0,5", 0, 1), "matches no");
    assert_contains(deal("0,", 0, 1), "matches no");
    assert_string_equal(deal(NULL, 0, 2), "14/1");
    assert_string_equal(deal(NULL, 1, 2), "3/1");
    assert_string_equal(deal(NULL, 3, 4), "1/2");
    assert_string_equal(deal(NULL, 2, 4), "4/1");
    assert_string_equal(deal("3", 2, 4), "3/4");
}

static size_t memory_setting(const char *text) {
    DeviceSettings settings;
    Problem problem;
    setenv("GEARS_DEVICE_MEMORY", text, 1);
    if (device_settings_read(&settings, &problem)) return settings.memory;
    assert_contains(problem.text, "GEARS_DEVICE_MEMORY");
    return SIZE_MAX;
}

static void reads_a_size_and_refuses_nonsense(void **state) {
    (void)state;
    assert_int_equal(memory_setting(""), 0);
    assert_int_equal(memory_setting("1000"), 1000);
    assert_int_equal(memory_setting("64k"), 64 << 10);
    assert_int_equal(memory_setting("512MiB"), 512 << 20);
    assert_int_equal(memory_setting("1.5GB"), 3 << 29);
    static const char *const wrong[] = {"0",  "-1",  "M",   "1X",   "1MM",         "1 M",
                                        "1.", "1e3", "1iB", "lots", "99999999999T"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(memory_setting(wrong[i]), SIZE_MAX);
}

static DeviceReadiness prepared(const gears_gear *gear) {
    device_prepare(gear, false);
    DeviceReadiness readiness;
    while ((readiness = device_forecast(gear, NULL, 0).readiness) == DEVICE_PREPARING) sched_yield();
    return readiness;
}

static void prepares_in_two_steps(void **state) {
    (void)state;
    static const gears_kernel kernel = {.source = "not OpenCL"};
    static const gears_gear faulty = {.name = "faulty", .kernel = &kernel};
    assert_int_equal(device_forecast(&add_gear, NULL, 0).readiness, DEVICE_CLOSED);
    assert_int_equal(prepared(&add_gear), DEVICE_UNBUILT);
    assert_int_equal(prepared(&add_gear), DEVICE_READY);
    assert_int_equal(prepared(&faulty), DEVICE_NEVER);
}

static void with_no_device_it_says_what_to_install(void **state) {
    (void)state;
    for (cl_uint count = 0; count <= 2; count++) assert_contains(choose(count, NULL), "pocl-opencl-icd");
    assert_contains(choose(2, NULL), "clGetDeviceIDs gave CL_OUT_OF_RESOURCES");
}

static void none_is_an_error_and_empty_is_unset(void **state) {
    (void)state;
    char error[200];
    setenv("GEARS_DEVICE", "none", 1);
    assert_null(device_start(error, sizeof error));
    assert_contains(error, "GEARS_DEVICE=none");
    Job job;
    prepare_add(&job, (DeviceUse){.mode = GEARS_IN}, (DeviceUse){.mode = GEARS_OUT}, 1);
    assert_contains(run(&job), "GEARS_DEVICE=none");
    assert_int_equal(device_forecast(&add_gear, NULL, 0).readiness, DEVICE_NEVER);
    setenv("GEARS_DEVICE", "", 1);
    const char *name = device_start(error, sizeof error);
    assert_non_null(name);
    assert_string_equal(name, device_running_name());
}

static cl_int without_exact_floats(cl_device_id id, cl_uint question, size_t size, void *answer,
                                   size_t *used) {
    cl_int code = driver.GetDeviceInfo(id, question, size, answer, used);
    if (question == CL_DEVICE_DOUBLE_FP_CONFIG) *(cl_ulong *)answer = 0;
    if (question == CL_DEVICE_SINGLE_FP_CONFIG) *(cl_ulong *)answer = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    return code;
}

static void check_refusal(unsigned needs, const char *lack) {
    const gears_kernel kernel = {.source = "", .needs = needs};
    const gears_gear gear = {.name = "exact", .kernel = &kernel};
    Job job;
    prepare(&job, &gear, 1, NULL, 0);
    assert_contains(run(&job), "cannot run exact");
    assert_contains(job.error, lack);
}

static void a_device_that_cannot_comply_says_how(void **state) {
    (void)state;
    opencl.GetDeviceInfo = without_exact_floats;
    check_refusal(GEARS_KERNEL_DOUBLE, "lacks double precision");
    check_refusal(GEARS_KERNEL_FLOAT, "lacks float denormals");
    check_refusal(GEARS_KERNEL_FLOAT_DIVIDE, "lacks correctly rounded");
}

/* Ends while the driver is loading, or while it builds. */
static int leave_in_mid_preparation(const char *step) {
    reset_settings();
    if (strcmp(step, "building") == 0) prepared(&add_gear);
    device_prepare(&add_gear, false);
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    return 0;
}

static void a_program_may_end_in_mid_preparation(void **state) {
    pid_t child = 0;
    int status = -1;
    assert_int_equal(
        posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"child", *state, NULL}, environ), 0);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv) {
    if (argc > 1) return leave_in_mid_preparation(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(prefers_a_usable_discrete_gpu_on_any_platform, use_fakes,
                                        stop_device),
        cmocka_unit_test_setup_teardown(obeys_a_number_or_part_of_a_name, use_fakes, stop_device),
        cmocka_unit_test_setup_teardown(a_wish_that_matches_nothing_lists_the_devices, use_fakes,
                                        stop_device),
        cmocka_unit_test_setup_teardown(with_no_device_it_says_what_to_install, use_fakes, stop_device),
        cmocka_unit_test(uses_all_twins_and_shares_them_out),
        cmocka_unit_test_teardown(reads_a_size_and_refuses_nonsense, stop_device),
        cmocka_unit_test_teardown(prepares_in_two_steps, stop_device),
        cmocka_unit_test_prestate(a_program_may_end_in_mid_preparation, "loading"),
        cmocka_unit_test_prestate(a_program_may_end_in_mid_preparation, "building"),
        cmocka_unit_test_teardown(none_is_an_error_and_empty_is_unset, stop_device),
        cmocka_unit_test_teardown(a_device_that_cannot_comply_says_how, stop_device),
    };
    return cmocka_run_group_tests(tests, load_driver, NULL);
}
