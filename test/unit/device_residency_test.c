/* What moves between the host and the device, and what has to wait for it. */
#include "device_fixture.h"

#include <sys/mman.h>

static atomic_bool is_device_held;

/* While the device is held, no command is seen to end. */
static cl_int held_event_info(cl_event event, cl_uint question, size_t size, void *answer, size_t *used) {
    cl_int code = driver.GetEventInfo(event, question, size, answer, used);
    if (is_device_held) *(cl_int *)answer = CL_COMPLETE + 1;
    return code;
}

static int set_up(void **state) {
    load_driver(state);
    opencl.GetEventInfo = held_event_info;
    return 0;
}

static int forget_traffic(void **state) {
    (void)state;
    traffic_since_last_call();
    return 0;
}

static void consecutive_gears_move_nothing(void **state) {
    (void)state;
    Data data = counting_ints(1000);
    for (int round = 0; round < 5; round++) increase(&data, 0, 1000, 2);
    assert_ints_moved(1000, 0);
    use_on_host(whole(&data, GEARS_IN));
    use_on_host(whole(&data, GEARS_IN));
    assert_ints_moved(0, 1000);
    for (int i = 0; i < 1000; i++) assert_int_equal(data.elements[i], i + 10);
    increase(&data, 0, 1000, 1);
    assert_ints_moved(0, 0);
    drop(&data);
}

static void out_moves_nothing_either_way(void **state) {
    (void)state;
    Data from = counting_ints(100);
    Data to = counting_ints(100);
    add(whole(&from, GEARS_IN), whole(&to, GEARS_OUT), 7);
    assert_ints_moved(100, 0);
    use_on_host(section(&to, 10, 20, GEARS_OUT));
    assert_ints_moved(0, 0);
    use_on_host(whole(&to, GEARS_IN));
    assert_ints_moved(0, 80);
    for (int i = 0; i < 100; i++) assert_int_equal(to.elements[i], i >= 10 && i < 30 ? i : i + 7);
    drop(&from);
    drop(&to);
}

static void overlapping_uses_keep_what_one_of_them_reads(void **state) {
    (void)state;
    Data data = counting_ints(64);
    add(whole(&data, GEARS_IN), whole(&data, GEARS_OUT), 3);
    assert_ints_moved(64, 0);
    const DeviceUse uses[] = {whole(&data, GEARS_OUT), section(&data, 8, 8, GEARS_IN)};
    assert_false(device_host_may_use(&uses[0]));
    Job job;
    prepare(&job, NULL, 0, uses, 2);
    device_fetch(&job.job);
    assert_string_equal(finish(&job), "");
    assert_ints_moved(0, 8);
    assert_int_equal(data.elements[8], 11);
    drop(&data);
}

static void a_host_write_waits_for_an_upload(void **state) {
    (void)state;
    Data data = counting_ints(100);
    Job reader;
    Job writer;
    is_device_held = true;
    prepare_add(&reader, section(&data, 0, 40, GEARS_IN), section(&data, 40, 40, GEARS_OUT), 1);
    launch(&reader);
    assert_true(device_is_busy());
    assert_true(device_host_may_use((DeviceUse[]){section(&data, 0, 40, GEARS_IN)}));
    assert_true(device_host_may_use((DeviceUse[]){section(&data, 80, 20, GEARS_INOUT)}));
    assert_false(device_host_may_use((DeviceUse[]){section(&data, 39, 1, GEARS_OUT)}));
    start_fetch(&writer, section(&data, 39, 1, GEARS_OUT));
    catch_up();
    assert_int_equal(sem_trywait(&writer.is_done), -1);
    is_device_held = false;
    assert_string_equal(finish(&writer), "");
    assert_string_equal(finish(&reader), "");
    drop(&data);
}

static void a_second_reader_waits_for_the_same_download(void **state) {
    (void)state;
    Data data = counting_ints(100);
    increase(&data, 0, 100, 1);
    Job first;
    Job second;
    is_device_held = true;
    start_fetch(&first, whole(&data, GEARS_IN));
    catch_up();
    assert_false(device_host_may_use((DeviceUse[]){section(&data, 5, 1, GEARS_IN)}));
    start_fetch(&second, section(&data, 5, 1, GEARS_IN));
    catch_up();
    assert_int_equal(sem_trywait(&second.is_done), -1);
    is_device_held = false;
    assert_string_equal(finish(&second), "");
    assert_int_equal(data.elements[5], 6);
    assert_string_equal(finish(&first), "");
    assert_ints_moved(100, 100);
    drop(&data);
}

static void reads_a_read_only_mapping(void **state) {
    (void)state;
    Data from = {.elements = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), .bytes = 4096};
    Data to = counting_ints(1024);
    add(whole(&from, GEARS_IN), whole(&to, GEARS_OUT), 9);
    use_on_host(whole(&from, GEARS_INOUT));
    use_on_host(whole(&to, GEARS_IN));
    assert_int_equal(to.elements[1023], 9);
    drop_copies(&from);
    munmap(from.elements, 4096);
    drop(&to);
}

static void count_visit(Data *data, void *count) { *(size_t *)count += data->bytes / sizeof(int); }

static size_t resident_ints(void) {
    size_t count = 0;
    device_each_resident(count_visit, &count);
    return count;
}

static void knows_what_is_resident_and_what_would_move(void **state) {
    (void)state;
    Data data = counting_ints(100);
    const DeviceUse use = whole(&data, GEARS_IN);
    assert_int_equal(resident_ints(), 0);
    increase(&data, 0, 40, 1);
    assert_int_equal(resident_ints(), 100);
    const DeviceForecast forecast = device_forecast(&add_gear, &use, 1);
    assert_true(forecast.readiness == DEVICE_READY && forecast.fits);
    assert_int_equal(forecast.bytes_up, 60 * sizeof(int));
    assert_int_equal(forecast.bytes_down, 40 * sizeof(int));
    use_on_host(whole(&data, GEARS_INOUT));
    assert_int_equal(device_forecast(&add_gear, &use, 1).bytes_down, 0);
    assert_int_equal(resident_ints(), 0);
    increase(&data, 0, 1, 1);
    drop(&data);
    assert_int_equal(resident_ints(), 0);
}

static void evicts_the_least_recently_used(void **state) {
    (void)state;
    device_stop();
    setenv("GEARS_DEVICE_MEMORY", "12000", 1);
    Data data[4];
    for (int i = 0; i < 4; i++) data[i] = counting_ints(1000);
    for (int i = 0; i < 5; i++) increase(&data[i % 3], 0, 1000, 1);
    assert_ints_moved(3000, 0);
    increase(&data[3], 0, 1000, 1);
    assert_ints_moved(1000, 1000);
    assert_int_equal(data[2].elements[999], 1000);
    assert_int_equal(data[0].elements[999], 999);
    for (int i = 0; i < 4; i++) drop(&data[i]);
}

static void a_data_gear_past_the_limit_works_by_sections(void **state) {
    (void)state;
    Data data = counting_ints(30001);
    for (int round = 0; round < 2; round++)
        for (size_t first = 1; first < 30001; first += 3000) increase(&data, first, 3000, 1);
    add(section(&data, 1, 1500, GEARS_IN), section(&data, 28501, 1500, GEARS_OUT), 28500);
    Job job;
    prepare_add(&job, section(&data, 0, 3001, GEARS_IN), section(&data, 1, 1, GEARS_OUT), 1);
    assert_contains(run(&job), "cannot run add");
    assert_contains(job.error, "12004 bytes of device memory at once, and GEARS_DEVICE_MEMORY allows 12000");
    use_on_host(whole(&data, GEARS_IN));
    for (int i = 1; i < 30001; i++) assert_int_equal(data.elements[i], i + 2);
    drop(&data);
    device_stop();
    reset_settings();
}

static void downloads_only_when_the_host_reads(void **state) {
    (void)state;
    Data data = counting_ints(100);
    const DeviceUse reading = whole(&data, GEARS_IN);
    for (int round = 0; round < 8; round++) {
        increase(&data, 0, 100, 1);
        increase(&data, 0, 100, 1);
        assert_false(device_host_may_use(&reading));
        use_on_host(reading);
        assert_int_equal(data.elements[0], 2 * round + 2);
    }
    assert_ints_moved(100, 800);
    drop(&data);
}

static void shared_memory_is_never_copied(void **state) {
    (void)state;
    device_stop();
    setenv("GEARS_DEVICE_COPY", "0", 1);
    Data data = counting_ints(1001);
    Data unaligned = {.elements = data.elements + 1, .bytes = 1000 * sizeof(int)};
    increase(&unaligned, 0, 1000, 1);
    if (device_forecast(&add_gear, NULL, 0).shares_host_memory) {
        assert_int_equal(data.elements[1000], 1001);
        use_on_host(whole(&unaligned, GEARS_INOUT));
        assert_ints_moved(0, 0);
    }
    drop_copies(&unaligned);
    drop(&data);
    device_stop();
    reset_settings();
}

static void a_data_gear_outlives_the_device(void **state) {
    (void)state;
    Data data = counting_ints(10);
    increase(&data, 0, 10, 1);
    use_on_host(whole(&data, GEARS_IN));
    device_stop();
    assert_null(device_running_name());
    assert_int_equal(resident_ints(), 0);
    increase(&data, 0, 10, 1);
    use_on_host(whole(&data, GEARS_IN));
    assert_int_equal(data.elements[9], 11);
    assert_ints_moved(20, 20);
    device_stop();
    drop(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(consecutive_gears_move_nothing, forget_traffic),
        cmocka_unit_test_setup(out_moves_nothing_either_way, forget_traffic),
        cmocka_unit_test_setup(overlapping_uses_keep_what_one_of_them_reads, forget_traffic),
        cmocka_unit_test(a_host_write_waits_for_an_upload),
        cmocka_unit_test_setup(a_second_reader_waits_for_the_same_download, forget_traffic),
        cmocka_unit_test(reads_a_read_only_mapping),
        cmocka_unit_test(knows_what_is_resident_and_what_would_move),
        cmocka_unit_test_setup(evicts_the_least_recently_used, forget_traffic),
        cmocka_unit_test_setup(a_data_gear_past_the_limit_works_by_sections, forget_traffic),
        cmocka_unit_test_setup(downloads_only_when_the_host_reads, forget_traffic),
        cmocka_unit_test_setup(shared_memory_is_never_copied, forget_traffic),
        cmocka_unit_test_setup(a_data_gear_outlives_the_device, forget_traffic),
    };
    return cmocka_run_group_tests(tests, set_up, stop_device);
}
