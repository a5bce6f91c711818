/* What runs at once, and where. While kernels are held, none is seen to end. */
#include "device_fixture.h"

#include "device/cl/selection.h"

#include <sched.h>

enum { MOST_KERNELS = 256, BLOCK = 1 << 19, LARGE = 3 << 20 };

static atomic_bool are_kernels_held;
static atomic_size_t kernel_count, uploads_queued, uploads_before_first_kernel, buffers_created;
static _Atomic(cl_command_queue) kernel_queues[MOST_KERNELS], first_upload_queue;
static _Atomic(cl_event) kernel_events[MOST_KERNELS];

static cl_int noted_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *origin,
                           const size_t *global, const size_t *local, OPENCL_EVENTS) {
    cl_int code = driver.EnqueueNDRangeKernel(queue, kernel, dimensions, origin, global, local, wait_count,
                                              wait_for, event);
    if (kernel_count == 0) uploads_before_first_kernel = uploads_queued;
    kernel_queues[kernel_count] = queue;
    kernel_events[kernel_count] = event ? *event : NULL;
    kernel_count++;
    return code;
}

static cl_int noted_upload(cl_command_queue queue, cl_mem memory, cl_uint blocks, size_t offset, size_t bytes,
                           const void *host, OPENCL_EVENTS) {
    if (bytes > 1 && !first_upload_queue) first_upload_queue = queue;
    uploads_queued += bytes;
    return driver.EnqueueWriteBuffer(queue, memory, blocks, offset, bytes, host, wait_count, wait_for, event);
}

static cl_mem noted_buffer(cl_context context, cl_ulong flags, size_t bytes, void *host, cl_int *code) {
    buffers_created += flags == CL_MEM_READ_WRITE;
    return driver.CreateBuffer(context, flags, bytes, host, code);
}

static cl_int held_event_info(cl_event event, cl_uint question, OPENCL_ANSWER) {
    cl_int code = driver.GetEventInfo(event, question, size, answer, answer_size);
    for (size_t i = 0; are_kernels_held && i < kernel_count; i++)
        if (kernel_events[i] == event) *(cl_int *)answer = CL_COMPLETE + 1;
    return code;
}

static int watch(void **state) {
    (void)state;
    opencl.EnqueueNDRangeKernel = noted_kernel;
    opencl.EnqueueWriteBuffer = noted_upload;
    opencl.CreateBuffer = noted_buffer;
    opencl.GetEventInfo = held_event_info;
    device_share(0, 2);
    kernel_count = 0;
    uploads_queued = 0;
    first_upload_queue = NULL;
    buffers_created = 0;
    traffic_since_last_call();
    return 0;
}

static void launch_increase(Job *job, Data *data) {
    prepare_add(job, whole(data, GEARS_IN), whole(data, GEARS_INOUT), 1);
    launch(job);
}

static void check_and_drop(Data *data, int added) {
    use_on_host(whole(data, GEARS_IN));
    for (size_t i = 0; i < data->bytes / sizeof(int); i++)
        if (data->elements[i] != (int)i + added) fail_msg("element %zu is %d", i, data->elements[i]);
    drop(data);
}

static void data_comes_and_goes_while_a_kernel_runs(void **state) {
    (void)state;
    Data earlier = counting_ints(BLOCK), running = counting_ints(BLOCK), later = counting_ints(BLOCK);
    increase(&earlier, 0, BLOCK, 1);
    kernel_count = 0;
    are_kernels_held = true;
    Job jobs[2];
    launch_increase(&jobs[0], &running);
    launch_increase(&jobs[1], &later);
    check_and_drop(&earlier, 1);
    while (kernel_count < 2) sched_yield();
    assert_int_equal(sem_trywait(&jobs[0].is_done), -1);
    assert_ints_moved(3 * BLOCK, BLOCK);
    are_kernels_held = false;
    for (int i = 0; i < 2; i++) assert_string_equal(finish(&jobs[i]), "");
    check_and_drop(&running, 1);
    check_and_drop(&later, 1);
}

static void the_host_gets_one_section_while_a_kernel_has_another(void **state) {
    (void)state;
    Data data = counting_ints(2 * BLOCK);
    Job jobs[2], fetches[2];
    are_kernels_held = true;
    for (size_t i = 0; i < 2; i++) {
        prepare_add(&jobs[i], section(&data, i * BLOCK, BLOCK, GEARS_IN),
                    section(&data, i * BLOCK, BLOCK, GEARS_INOUT), 1);
        launch(&jobs[i]);
        start_fetch(&fetches[i], jobs[i].uses[1]);
    }
    catch_up();
    while (kernel_count < 2) sched_yield();
    kernel_events[0] = NULL;
    assert_string_equal(finish(&fetches[0]), "");
    const bool may_use_first = device_host_may_use(&jobs[0].uses[1]);
    const bool may_use_second = device_host_may_use(&jobs[1].uses[1]);
    are_kernels_held = false;
    for (int i = 0; i < 2; i++) assert_string_equal(finish(&jobs[i]), "");
    assert_string_equal(finish(&fetches[1]), "");
    assert_true(may_use_first);
    assert_false(may_use_second);
    check_and_drop(&data, 1);
}

/* On the device's thread, so that they all arrive together. */
static void launch_all(DeviceJob *job, const char *error) {
    (void)error;
    for (size_t i = 0; i < job->extent[0]; i++) device_launch(&((Job *)job->values)[i].job);
}

/* In one stream, each upload would wait for the kernel before it. */
static void many_small_uploads_keep_out_of_the_kernels_way(void **state) {
    (void)state;
    enum { PIECES = 8, PIECE = 1 << 16 };
    Data data = counting_ints(PIECES * PIECE);
    Job jobs[PIECES];
    for (size_t i = 0; i < PIECES; i++)
        prepare_add(&jobs[i], section(&data, i * PIECE, PIECE, GEARS_IN),
                    section(&data, i * PIECE, PIECE, GEARS_INOUT), 1);
    Job first;
    prepare(&first, NULL, 0, NULL, 0);
    first.job.done = launch_all;
    first.job.values = jobs;
    first.job.extent[0] = PIECES;
    device_fetch(&first.job);
    for (size_t i = 0; i < PIECES; i++) assert_string_equal(finish(&jobs[i]), "");
    assert_ptr_not_equal(first_upload_queue, kernel_queues[0]);
    check_and_drop(&data, 1);
}

static void a_large_loop_runs_in_slices_and_the_trace_sees_every_byte(void **state) {
    (void)state;
    Data data = counting_ints(3 * LARGE + 7);
    trace_on = true;
    increase(&data, 0, 3 * LARGE + 7, 1);
    assert_in_range(kernel_count, 2, 32);
    assert_true(uploads_before_first_kernel < data.bytes);
    const size_t bytes = data.bytes;
    check_and_drop(&data, 1);
    trace_on = false;
    assert_int_equal(traced_commands[0], kernel_count);
    for (int direction = 1; direction <= 2; direction++) assert_int_equal(traced_bytes[direction], bytes);
}

static void large_buffers_are_used_again(void **state) {
    (void)state;
    for (size_t round = 0; round < 4; round++) {
        Data data = counting_ints(BLOCK - round);
        increase(&data, 0, BLOCK - round, 1);
        check_and_drop(&data, 1);
    }
    assert_int_equal(buffers_created, 1);
}

static void chains_share_the_devices_and_each_stays_on_its_own(void **state) {
    (void)state;
    enum { LINKS = 8 };
    device_share(0, 1);
    DeviceList list;
    DeviceSelection selection = {0};
    Problem problem;
    DeviceSettings settings;
    assert_true(device_settings_read(&settings, &problem));
    assert_true(discovery_list(&list, &problem) &&
                selection_make(&list, settings.devices, (DeviceShare){0, 1}, &selection, &problem));
    discovery_free(&list);
    if (selection.count < 2) skip();
    Data data[2] = {counting_ints(1000), counting_ints(1000)};
    Job jobs[LINKS];
    are_kernels_held = true;
    for (int i = 0; i < LINKS; i++) launch_increase(&jobs[i], &data[i % 2]);
    are_kernels_held = false;
    for (int i = 0; i < LINKS; i++) assert_string_equal(finish(&jobs[i]), "");
    assert_ints_moved(2000, 0);
    assert_ptr_not_equal(kernel_queues[0], kernel_queues[1]);
    for (int i = 0; i < 2; i++) check_and_drop(&data[i], LINKS / 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, watch, stop_device)

int main(void) {
    setenv("POCL_DEVICES", "pthread pthread", 1);
    const struct CMUnitTest tests[] = {
        TEST(data_comes_and_goes_while_a_kernel_runs),
        TEST(the_host_gets_one_section_while_a_kernel_has_another),
        TEST(a_large_loop_runs_in_slices_and_the_trace_sees_every_byte),
        TEST(many_small_uploads_keep_out_of_the_kernels_way),
        TEST(large_buffers_are_used_again),
        TEST(chains_share_the_devices_and_each_stays_on_its_own),
    };
    return cmocka_run_group_tests(tests, load_driver, NULL);
}
