/* Kernels: their arguments, extents, chains and build errors. */
#include "device_fixture.h"

#include <signal.h>

static atomic_int builds, buffers_created;

static cl_int counted_build(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *argument) {
    builds++;
    return driver.BuildProgram(program, count, devices, options, notify, argument);
}

static cl_mem counted_buffer(cl_context context, cl_ulong flags, size_t bytes, void *host, cl_int *code) {
    buffers_created++;
    return driver.CreateBuffer(context, flags, bytes, host, code);
}

static int set_up(void **state) {
    load_driver(state);
    opencl.BuildProgram = counted_build;
    opencl.CreateBuffer = counted_buffer;
    return 0;
}

/* Adds the count of its second parameter to one element an index. */
static const gears_kernel visit_kernel = {.source = "kernel void gears_each(" DATA(cells) DATA(other) EXTENT
                                          ") {\n" EACH(z, 2) EACH(y, 1) EACH(x, 0)
                                              INTS(cells) "[(z * ny + y) * nx + x] += 1 + other_count;\n}"};
static const gears_gear visit_gear = {
    .name = "visit", .kernel = &visit_kernel, .data_parameters = int_parameters, .data_count = 2};

static void runs_every_index_once(void **state) {
    (void)state;
    static const size_t extents[][3] = {{1, 1, 1}, {257, 1, 1}, {70001, 1, 1}, {33, 35, 1}, {1, 9, 1},
                                        {3, 5, 7}, {0, 1, 1},   {5, 0, 1},     {5, 5, 0}};
    for (size_t i = 0; i < sizeof extents / sizeof *extents; i++) {
        size_t count = extents[i][0] * extents[i][1] * extents[i][2];
        Data cells = counting_ints(count + 1);
        Data empty = counting_ints(0);
        Job job;
        prepare(&job, &visit_gear, 0, (DeviceUse[]){whole(&cells, GEARS_INOUT), whole(&empty, GEARS_IN)}, 2);
        memcpy(job.job.extent, extents[i], sizeof job.job.extent);
        assert_string_equal(run(&job), "");
        assert_true(job.was_issued);
        use_on_host(whole(&cells, GEARS_IN));
        for (size_t cell = 0; cell <= count; cell++)
            assert_int_equal(cells.elements[cell], cell + (cell < count));
        drop(&cells);
        drop(&empty);
    }
}

static void passes_the_count_of_a_section(void **state) {
    (void)state;
    Data data = counting_ints(50);
    Job job;
    prepare(&job, &visit_gear, 1,
            (DeviceUse[]){section(&data, 3, 1, GEARS_INOUT), section(&data, 10, 17, GEARS_IN)}, 2);
    assert_string_equal(run(&job), "");
    prepare(&job, &visit_gear, 1, (DeviceUse[]){section(&data, 3, 1, GEARS_INOUT), {.mode = GEARS_IN}}, 2);
    assert_string_equal(run(&job), "");
    use_on_host(whole(&data, GEARS_IN));
    assert_int_equal(data.elements[3], 3 + 18 + 1);
    drop(&data);
}

static bool runs_wide(size_t from, size_t to, size_t count) {
    Data data = counting_ints(400);
    Job job;
    prepare_add(&job, section(&data, from, count, GEARS_IN), section(&data, to, count, GEARS_OUT), 1000);
    job.steps.wide_step = 2000;
    assert_string_equal(run(&job), "");
    use_on_host(whole(&data, GEARS_IN));
    int step = data.elements[to] - (int)from;
    for (size_t i = 0; i < count; i++) assert_int_equal(data.elements[to + i], from + i + step);
    assert_int_equal(data.elements[to + count], to + count);
    drop(&data);
    return step == 2000;
}

static void goes_wide_only_when_it_may(void **state) {
    (void)state;
    assert_true(runs_wide(1, 160, 101));
    assert_true(runs_wide(117, 16, 101));
    assert_true(runs_wide(1, 165, 101));
    assert_false(runs_wide(16, 16, 101));
}

static void a_chain_runs_in_order_and_builds_once(void **state) {
    (void)state;
    enum { LINKS = 2000 };
    static Job links[LINKS];
    Data data[2] = {counting_ints(33), counting_ints(33)};
    for (int i = 0; i < LINKS; i++)
        prepare_add(&links[i], whole(&data[i % 2], GEARS_IN), whole(&data[1 - i % 2], GEARS_OUT), 1);
    int builds_before = builds;
    traffic_since_last_call();
    launch_chain(links, LINKS);
    for (int i = 0; i < LINKS; i++) assert_string_equal(finish(&links[i]), "");
    assert_in_range(builds - builds_before, 0, 1);
    assert_ints_moved(33, 0);
    use_on_host(whole(&data[0], GEARS_IN));
    assert_int_equal(data[0].elements[32], 32 + LINKS);
    drop(&data[0]);
    drop(&data[1]);
}

static void reuses_small_buffers(void **state) {
    (void)state;
    int created_before = buffers_created;
    for (int round = 0; round < 50; round++) {
        Data data = counting_ints(1);
        increase(&data, 0, 1, round);
        use_on_host(whole(&data, GEARS_IN));
        assert_int_equal(data.elements[0], round);
        drop(&data);
    }
    assert_in_range(buffers_created - created_before, 0, 1);
}

static void times_a_kernel_when_asked(void **state) {
    (void)state;
    Data data = counting_ints(100000);
    Job earlier;
    Job timed;
    prepare_add(&earlier, whole(&data, GEARS_IN), whole(&data, GEARS_OUT), 1);
    prepare_add(&timed, whole(&data, GEARS_IN), whole(&data, GEARS_OUT), 1);
    timed.job.is_timed = true;
    launch(&earlier);
    assert_string_equal(run(&timed), "");
    assert_string_equal(finish(&earlier), "");
    assert_true(timed.job.nanoseconds > 0);
    use_on_host(whole(&data, GEARS_IN));
    assert_int_equal(data.elements[99999], 100001);
    drop(&data);
}

static void a_build_error_names_the_gear_and_gives_the_log(void **state) {
    (void)state;
    static const gears_kernel kernel = {.source = "kernel void gears_each(" EXTENT ") { no_such_name = 1; }"};
    static const gears_gear gear = {.name = "faulty", .kernel = &kernel};
    int builds_before = builds;
    for (int attempt = 0; attempt < 2; attempt++) {
        Job job;
        prepare(&job, &gear, 1, NULL, 0);
        assert_contains(run(&job), "faulty");
        assert_contains(job.error, "no_such_name");
        assert_false(job.was_issued);
    }
    assert_int_equal(builds - builds_before, 1);
}

static void a_gear_too_large_names_the_gear_and_the_bytes(void **state) {
    (void)state;
    Data vast = {.bytes = 1000000000000000};
    Job job;
    prepare_add(&job, whole(&vast, GEARS_IN), section(&vast, 1, 1, GEARS_OUT), 1);
    assert_contains(run(&job), "cannot run add");
    assert_contains(job.error, "1000000000000000 bytes");
    assert_false(job.was_issued);
    drop(&vast);
}

static sigset_t mask_in_callback;

static void note_mask(DeviceJob *job, const char *error) {
    pthread_sigmask(SIG_BLOCK, NULL, &mask_in_callback);
    on_done(job, error);
}

static void its_thread_takes_no_asynchronous_signal(void **state) {
    (void)state;
    Job job;
    prepare(&job, NULL, 0, NULL, 0);
    job.job.done = note_mask;
    device_fetch(&job.job);
    finish(&job);
    assert_true(sigismember(&mask_in_callback, SIGINT));
    assert_false(sigismember(&mask_in_callback, SIGSEGV));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_every_index_once),
        cmocka_unit_test(passes_the_count_of_a_section),
        cmocka_unit_test(goes_wide_only_when_it_may),
        cmocka_unit_test(a_chain_runs_in_order_and_builds_once),
        cmocka_unit_test(reuses_small_buffers),
        cmocka_unit_test(times_a_kernel_when_asked),
        cmocka_unit_test(a_build_error_names_the_gear_and_gives_the_log),
        cmocka_unit_test(a_gear_too_large_names_the_gear_and_the_bytes),
        cmocka_unit_test(its_thread_takes_no_asynchronous_signal),
    };
    return cmocka_run_group_tests(tests, set_up, stop_device);
}
