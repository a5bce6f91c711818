/* What it costs the driver that a kernel may fail. test/device/failures.t has the results. */
#include "device_fixture.h"

#include "base/clock.h"

enum { LINKS = 200, RECORD_WORDS = 3 };

static atomic_bool is_stalled;
static atomic_int reads, fills, kernels;

static cl_int counted_read(cl_command_queue queue, cl_mem memory, cl_uint blocks, size_t offset, size_t bytes,
                           void *host, OPENCL_EVENTS) {
    reads++;
    return driver.EnqueueReadBuffer(queue, memory, blocks, offset, bytes, host, wait_count, wait_for, event);
}

static cl_int counted_fill(cl_command_queue queue, cl_mem memory, const void *pattern, size_t pattern_bytes,
                           size_t offset, size_t bytes, OPENCL_EVENTS) {
    fills++;
    return driver.EnqueueFillBuffer(queue, memory, pattern, pattern_bytes, offset, bytes, wait_count,
                                    wait_for, event);
}

static cl_int counted_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *origin, const size_t *global, const size_t *local, OPENCL_EVENTS) {
    kernels++;
    return driver.EnqueueNDRangeKernel(queue, kernel, dimensions, origin, global, local, wait_count, wait_for,
                                       event);
}

/* While stalled, the host sees no command finish. */
static cl_int stalled_event_info(cl_event event, cl_uint question, OPENCL_ANSWER) {
    const cl_int code = driver.GetEventInfo(event, question, size, answer, answer_size);
    if (is_stalled) *(cl_int *)answer = CL_COMPLETE + 1;
    return code;
}

/* The whole chain reaches the driver before the host knows how any of it has ended. */
static void run_chain(Data *data, size_t record_words) {
    static Job jobs[LINKS];
    opencl.EnqueueReadBuffer = counted_read;
    opencl.EnqueueFillBuffer = counted_fill;
    opencl.EnqueueNDRangeKernel = counted_kernel;
    opencl.GetEventInfo = stalled_event_info;
    increase(data, 0, 1, 1);
    reads = fills = kernels = 0;
    is_stalled = true;
    for (int i = 0; i < LINKS; i++) {
        prepare_add(&jobs[i], whole(data, GEARS_IN), whole(data, GEARS_INOUT), 1);
        may_fail(&jobs[i], record_words);
    }
    launch_chain(jobs, LINKS);
    while (kernels < LINKS) clock_nap(1000);
    const Range range = whole(data, GEARS_IN).range;
    assert_int_equal(device_is_unconfirmed(&(DeviceUse){.range = range}), record_words != 0);
    is_stalled = false;
    for (int i = 0; i < LINKS; i++) assert_string_equal(finish(&jobs[i]), "");
    assert_false(device_has_unconfirmed());
    assert_int_equal(kernels, LINKS);
}

static void kernels_that_cannot_fail_cost_no_other_command(void **state) {
    (void)state;
    Data data = counting_ints(1);
    run_chain(&data, 0);
    assert_int_equal(reads + fills, 0);
    drop(&data);
}

static void a_chain_that_can_fail_does_not_wait_for_the_host(void **state) {
    (void)state;
    Data data = counting_ints(1);
    run_chain(&data, RECORD_WORDS);
    assert_in_range(reads, 1, LINKS);
    assert_int_equal(fills, 1);
    use_on_host(whole(&data, GEARS_IN));
    assert_int_equal(data.elements[0], 1 + LINKS);
    drop(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(kernels_that_cannot_fail_cost_no_other_command, stop_device),
        cmocka_unit_test_teardown(a_chain_that_can_fail_does_not_wait_for_the_host, stop_device),
    };
    return cmocka_run_group_tests(tests, load_driver, NULL);
}
