/* What a touch waits for, what it leaves running, and how it fails. A wait that is not needed hangs. */
#include "api_fixture.h"

#include "device/device.h"

#include <errno.h>

static const gears_site site = {"user.gear", 12};

static gears_window touch_ints(const int *first, size_t count, bool is_write) {
    return gears_touch(first, count * sizeof *first, is_write, &site);
}

static int read_int(const int *element) {
    touch_ints(element, 1, false);
    return *element;
}

static bool has(gears_window window, const void *address) {
    return (size_t)address - window.first < window.bytes;
}

static void start_section(gears_function *function, gears_mode mode, int *values, size_t first, size_t count,
                          gears_place place) {
    gears_plan *plan = gears_plan_new("on_section", function);
    gears_plan_section(plan, mode, values, first, count);
    gears_plan_on(plan, place);
    gears_plan_start(plan, NULL);
}

/* ---- Tasks that last until the test ends them ---- */

static sem_t gate;

static void await_gate(const gears_view *data, const void *parameters) {
    do_nothing(data, parameters);
    while (sem_wait(&gate)) {
    }
}

static void start_lasting(gears_mode mode, int *values, size_t first, size_t count) {
    start_section(await_gate, mode, values, first, count, GEARS_BLOCKING);
}

static void end_lasting(int count) {
    while (count--) sem_post(&gate);
    assert_ok(gears_wait());
}

/* ---- Waiting ---- */

static void waits_only_for_conflicts(void **state) {
    (void)state;
    for (size_t count = 8; count <= 8000; count *= 10) {
        int *values = gears_new(int, count);
        start_lasting(GEARS_INOUT, values, 1, 1);
        start_lasting(GEARS_IN, values, 4, 2);
        start_section(set_to_seven, GEARS_OUT, values, 2, 1, GEARS_ANY);
        errno = EDOM;
        const gears_window readable = touch_ints(values + 2, 4, false),
                           writable = touch_ints(values + 2, 1, true);
        assert_int_equal(errno, EDOM);
        assert_int_equal(values[2], 7);
        assert_true(has(readable, values + count - 1) && !has(readable, values + 1));
        assert_true(has(writable, values + 3) && !has(writable, values + 4) && !has(writable, values + 1));
        assert_true(gears_is_settled(values + 4, 8, false));
        assert_false(gears_is_settled(values + 4, 8, true));
        assert_false(gears_is_settled(values, 8, false));
        assert_false(gears_is_settled(values + count, SIZE_MAX, false));
        gears_touch(values + 6, SIZE_MAX, true, &site);
        end_lasting(2);
        gears_release(values);
    }
}

static void set_slowly(const gears_view *data, const void *parameters) {
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    set_to_seven(data, parameters);
}

static void touch_beside_lasting(const gears_view *data, const void *parameters) {
    (void)parameters;
    int *values = data[0].address;
    start_section(set_slowly, GEARS_OUT, values, 0, 1, GEARS_ANY);
    start_section(await_gate, GEARS_OUT, values, 1, 1, GEARS_ANY);
    values[2] = read_int(values);
    sem_post(&gate);
}

static void runs_no_long_task_that_it_does_not_need(void **state) {
    (void)state;
    int *values = gears_new(int, 3);
    start_on_data(touch_beside_lasting, GEARS_INOUT, values, NULL);
    assert_ok(gears_wait());
    assert_int_equal(values[2], 7);
    gears_release(values);
}

static void leaves_other_memory_alone(void **state) {
    (void)state;
    static int memory[12];
    int *wrap = gears_wrap(memory + 4, 4), *small = gears_new(int, 1), local = 0;
    start_lasting(GEARS_INOUT, wrap, 0, 4);
    start_lasting(GEARS_INOUT, small, 0, 1);
    const int *const others[] = {memory, memory + 8, &local};
    for (size_t index = 0; index < 3; index++) {
        const gears_window window = touch_ints(others[index], 1, true);
        assert_true(has(window, others[index]) && !has(window, wrap) && !has(window, wrap + 3) &&
                    !has(window, small));
    }
    assert_true(gears_is_settled(&local, SIZE_MAX, true));
    assert_false(gears_is_settled(memory, sizeof memory, false));
    end_lasting(2);
    gears_release(wrap);
    gears_release(small);
}

static void has_nothing_handed_on_once_all_is_settled(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    assert_false(gears_has_handed_on());
    start_lasting(GEARS_IN, value, 0, 0);
    start_section(set_to_seven, GEARS_OUT, value, 0, 1, GEARS_ANY);
    assert_true(gears_has_handed_on());
    for (int turn = 0; turn < 100000 && gears_has_handed_on(); turn++) assert_int_equal(read_int(value), 7);
    assert_false(gears_has_handed_on());
    end_lasting(1);
    gears_release(value);
}

/* Each is freed while the starter's list still names it. */
static void forgets_what_has_been_freed(void **state) {
    (void)state;
    static int memory[5000];
    for (size_t index = 0; index < 5000; index++) {
        int *wrap = gears_wrap(memory + index, 1);
        start_section(set_to_seven, GEARS_OUT, wrap, 0, 1, GEARS_ANY);
        gears_release(wrap);
    }
    touch_ints(memory, 5000, false);
    for (size_t index = 0; index < 5000; index++) assert_int_equal(memory[index], 7);
    assert_ok(gears_wait());
}

/* ---- Pending data gears ---- */

static void copy_int(const gears_view *data, const void *parameters) {
    (void)parameters;
    *(int *)data[1].address = *(const int *)data[0].address;
}

static void start_copy(gears_function *function, gears_mode mode, int *from, int *to) {
    gears_plan *plan = gears_plan_new("copy", function);
    gears_plan_data(plan, mode, from);
    gears_plan_data(plan, GEARS_OUT, to);
    gears_plan_start(plan, NULL);
}

static int *later;

static void copy_later_and_touch(const gears_view *data, const void *parameters) {
    (void)parameters;
    int *copy = gears_new(int, 1);
    start_copy(copy_int, GEARS_IN, later, copy);
    *(int *)data[0].address = read_int(copy);
}

/* Neither at its start nor in the starter's own touch may the task run on top of the one that is to supply
 * it. */
static void supply_after_starting(const gears_view *data, const void *parameters) {
    (void)parameters;
    int *result = gears_new(int, 1), *other = gears_new(int, 1);
    for (int round = 0; round < 50; round++) {
        later = gears_new_pending(int, 1);
        gears_keep(later);
        start_on_data(set_to_seven, GEARS_OUT, other, NULL);
        start_on_data(copy_later_and_touch, GEARS_OUT, result, NULL);
        *(int *)data[0].address += read_int(other);
        gears_touch(later, SIZE_MAX, true, &site);
        start_on_data(set_to_seven, GEARS_OUT, later, NULL);
        *(int *)data[0].address += read_int(result);
        gears_release(later);
        gears_release(later);
    }
}

static void may_wait_for_its_starter(void **state) {
    (void)state;
    int *sum = gears_new(int, 1);
    start_on_data(supply_after_starting, GEARS_INOUT, sum, NULL);
    assert_ok(gears_wait());
    assert_int_equal(*sum, 700);
    gears_release(sum);
}

/* ---- Failures ---- */

static atomic_int steps;

static void touch_around_poison(const gears_view *data, const void *parameters) {
    (void)parameters;
    int *values = data[0].address;
    start_section(always_fail, GEARS_OUT, values, 2, 1, GEARS_ANY);
    steps += !has(touch_ints(values + 1, 1, true), values + 2);
    steps += !has(touch_ints(values + 3, 1, false), values + 2);
    touch_ints(values + 2, 1, values[0]);
    steps = 0;
}

static void fails_on_poison_alone(void **state) {
    (void)state;
    for (int is_write = 0; is_write < 2; is_write++) {
        int *values = gears_new(int, 4);
        values[0] = is_write;
        steps = 0;
        start_on_data(touch_around_poison, GEARS_INOUT, values, NULL);
        assert_error(gears_wait(), GEARS_FAILED, "out of luck");
        assert_int_equal(steps, 2);
        gears_release(values);
    }
}

static void an_out_replaces_poison(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    start_on_data(always_fail, GEARS_OUT, value, NULL);
    start_on_data(set_to_seven, GEARS_OUT, value, NULL);
    assert_int_equal(read_int(value), 7);
    assert_error(gears_wait(), GEARS_FAILED, "out of luck");
    gears_release(value);
}

/* ---- Devices ---- */

enum { MANY = 1 << 22 };

static void fetches_little_and_seldom(void **state) {
    (void)state;
    setenv("GEARS_DEVICE_COPY", "1", 1);
    need_device();
    int *values = gears_new(int, MANY);
    assert_ok(start_add(values, 1, GEARS_GPU));
    const DeviceTraffic before = device_traffic();
    assert_int_equal(read_int(values + 1000), 1);
    assert_in_range(device_traffic().bytes_down - before.bytes_down, sizeof(int), 4096);
    assert_false(gears_is_settled(values + 1000, sizeof(int), true));
    touch_ints(values + 1000, 1, true);
    values[1000] = 5;
    const DeviceTraffic written = device_traffic();
    assert_ok(start_add(values, 1, GEARS_GPU));
    gears_window window = {0};
    for (const int *element = values; element < values + MANY; element++) {
        if (!has(window, element)) window = touch_ints(element, 1, false);
        if (*element != (element == values + 1000 ? 6 : 2)) fail_msg("element %td", element - values);
    }
    assert_in_range(device_traffic().bytes_up - written.bytes_up, sizeof(int), 8192);
    assert_in_range(device_traffic().downloads - written.downloads, 1, 40);
    assert_ok(gears_wait());
    gears_release(values);
}

int main(void) {
    sem_init(&gate, 0, 0);
    const struct CMUnitTest tests[] = {
        api_test_with(runs_no_long_task_that_it_does_not_need, "3"),
        api_test(waits_only_for_conflicts),
        api_test_with(leaves_other_memory_alone, "2"),
        api_test(has_nothing_handed_on_once_all_is_settled),
        api_test(forgets_what_has_been_freed),
        api_test(fails_on_poison_alone),
        api_test(an_out_replaces_poison),
        api_test_with(fetches_little_and_seldom, "2"),
        api_test(may_wait_for_its_starter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
