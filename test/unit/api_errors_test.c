/* An embedding program is given its errors, is never exited, and can carry on. */
#include "api_fixture.h"

#include <errno.h>

static void assert_still_works(void) {
    int *value = gears_new(int, 1);
    assert_ok(gears_plan_start(plan_append(value, 4), NULL));
    assert_ok(gears_wait());
    assert_int_equal(*value, 4);
    assert_ok(gears_release(value));
}

static gears_plan *idle_plan(void) { return gears_plan_new("idle", do_nothing); }

/* A refused plan starts nothing, calls nothing back, and leaves nothing for gears_wait. */
static void assert_refused(gears_plan *plan, const char *part) {
    Ending ending = {0};
    gears_task task = 1;
    gears_plan_finally(plan, note_ending, &ending);
    assert_error(gears_plan_start(plan, &task), GEARS_MISUSE, part);
    assert_contains(gears_error(), "api_errors_test.c:");
    assert_int_equal(task, 0);
    assert_ok(gears_wait());
    assert_int_equal(ending.calls, 0);
}

#define assert_refused_after(setter, part)                                                                   \
    do {                                                                                                     \
        gears_plan *plan = idle_plan();                                                                      \
        setter;                                                                                              \
        assert_refused(plan, part);                                                                          \
    } while (0)

static void mistakes_in_setters_come_out_of_the_start(void **state) {
    (void)state;
    float *values = gears_new(float, 4);
    assert_refused(gears_plan_new(NULL, do_nothing), "its name is a null pointer");
    assert_refused(gears_plan_new("idle", NULL), "its function is a null pointer");
    assert_refused_after(gears_plan_data(plan, GEARS_VALUE, values), "mode must be");
    assert_refused_after(gears_plan_data(plan, GEARS_REDUCE_XOR, values), "a reduction needs");
    assert_refused_after(gears_plan_data(plan, GEARS_REDUCE_ADD, (Ending *)NULL), "a reduction needs");
    assert_refused_after(for (int i = 0; i < 65; i++) gears_plan_data(plan, GEARS_IN, values);
                         gears_plan_on(plan, GEARS_GPU), "at most 64");
    assert_refused_after(gears_plan_block(plan, GEARS_IN, values, 2, 0, 2, 1, 2),
                         "block [0:2, 1:2] reaches outside the 2 x 2 elements");
    assert_refused_after(gears_plan_block(plan, GEARS_IN, values, SIZE_MAX, 0, 1, 0, 1), "overflows");
    assert_refused_after(gears_plan_parameters(plan, NULL, 4), "null pointer");
    assert_refused_after(gears_plan_parameters(plan, values, GEARS_MOST_PARAMETER_BYTES + 1), "over 1024");
    assert_refused_after(gears_plan_after(plan, 12345), "does not name a task");
    assert_refused_after(gears_plan_on(plan, -1), "is not a place");
    assert_refused_after(gears_plan_on(plan, GEARS_GPU), "gears_plan_opencl");
    assert_refused_after(gears_plan_opencl(plan, NULL, "f"), "OpenCL source");
    assert_refused_after(gears_plan_opencl(plan, "", "f()"), "not an identifier");
    assert_refused_after(gears_plan_opencl(plan, "", NULL), "not an identifier");
    assert_refused_after(gears_plan_iterate(plan, (size_t)-3, 1, 1), "negative");
    assert_refused_after(gears_plan_iterate(plan, SIZE_MAX / 4, 8, 1), "overflows");
    gears_release(values);
    assert_still_works();
}

static void the_first_mistake_is_the_one_returned(void **state) {
    (void)state;
    gears_plan *plan = idle_plan();
    gears_plan_parameters(plan, NULL, 4);
    gears_plan_opencl(plan, NULL, NULL);
    gears_plan_parameters(plan, "good", 4);
    assert_refused(plan, "the plan for idle: its parameters are a null pointer");
}

static void a_null_plan_is_accepted_until_the_start(void **state) {
    (void)state;
    int value = 0;
    gears_plan_data(NULL, GEARS_IN, &value);
    gears_plan_section(NULL, GEARS_IN, &value, 0, 1);
    gears_plan_parameters(NULL, &value, sizeof value);
    gears_plan_after(NULL, 0);
    gears_plan_on(NULL, GEARS_CPU);
    gears_plan_iterate(NULL, 1, 1, 1);
    gears_plan_priority(NULL, 1);
    gears_plan_finally(NULL, note_ending, NULL);
    gears_plan_opencl(NULL, "", "f");
    gears_plan_free(NULL);
    assert_error(gears_plan_start(NULL, NULL), GEARS_NO_MEMORY, "the plan is null");
}

static void bad_pointers_and_sections_are_refused(void **state) {
    (void)state;
    int local = 0, *values = gears_new(int, 4), *released = gears_new(int, 1);
    gears_release(released);
    assert_refused_after(gears_plan_data(plan, GEARS_IN, (int *)NULL), "a null pointer is not a data gear");
    assert_refused_after(gears_plan_data(plan, GEARS_IN, &local), "data[0]");
    assert_refused_after(gears_plan_data(plan, GEARS_IN, values + 1), "not a data gear");
    assert_refused_after(gears_plan_data(plan, GEARS_IN, released), "not a data gear");
    assert_refused_after(gears_plan_section(plan, GEARS_IN, values, 3, 2), "outside the 4 elements");
    assert_refused_after(gears_plan_section(plan, GEARS_IN, values, SIZE_MAX, 2), "outside the 4 elements");
    assert_error(gears_keep(&local), GEARS_MISUSE, "gears_keep");
    assert_error(gears_release(released), GEARS_MISUSE, "gears_release");
    assert_error(gears_own(values, values), GEARS_MISUSE, "cannot own itself");
    assert_error(gears_put(NULL, values), GEARS_MISUSE, "the key is a null pointer");
    assert_error(gears_update("key", &local), GEARS_MISUSE, "not a data gear");
    assert_int_equal(gears_count(&local), 0);
    assert_error(gears_wait(), GEARS_MISUSE, "gears_count");
    gears_release(values);
    assert_still_works();
}

static void bad_sizes_give_null(void **state) {
    (void)state;
    int local[2] = {0};
    assert_null(gears_new(int, SIZE_MAX / 2));
    assert_contains(gears_error(), "overflows");
    assert_null(gears_new(char, PTRDIFF_MAX / 2));
    assert_contains(gears_error(), "cannot allocate");
    assert_null(gears_wrap(local, SIZE_MAX));
    assert_contains(gears_error(), "overflows");
    assert_null(gears_wrap((int *)NULL, 1));
    assert_contains(gears_error(), "the pointer is null");
    assert_still_works();
}

static void a_file_that_cannot_be_mapped_sets_errno(void **state) {
    (void)state;
    assert_null(gears_map_file("no/such/file"));
    assert_int_equal(errno, ENOENT);
    assert_contains(gears_error(), "no/such/file");
    assert_null(gears_map_file("."));
    assert_int_equal(errno, EISDIR);
    assert_still_works();
}

static void bad_settings_name_their_variable(void **state) {
    (void)state;
    char workers[16];
    snprintf(workers, sizeof workers, "%s", getenv("GEARS_WORKERS"));
    for (const char *const *bad = (const char *const[]){"abc", "0", "2x", "99999999999", NULL}; *bad; bad++) {
        setenv("GEARS_WORKERS", *bad, 1);
        assert_error(gears_plan_start(idle_plan(), NULL), GEARS_MISUSE, "GEARS_WORKERS");
        assert_error(gears_worker_count(), -1, *bad);
        assert_ok(gears_wait());
    }
    setenv("GEARS_WORKERS", workers, 1);
    assert_error(gears_set_workers(0), GEARS_MISUSE, "gears_set_workers");
    assert_still_works();
    assert_error(gears_set_workers(77), GEARS_MISUSE, "started already");
}

static void the_gpu_is_an_error_where_there_is_none(void **state) {
    (void)state;
    const char *chosen = getenv("GEARS_DEVICE");
    char *saved = strdup(chosen ? chosen : "");
    setenv("GEARS_DEVICE", "none", 1);
    int *values = gears_new(int, 3);
    const int started = start_add(values, 1, GEARS_GPU), waited = gears_wait();
    setenv("GEARS_DEVICE", saved, 1);
    free(saved);
    assert_ok(started);
    assert_error(waited, GEARS_DEVICE_ERROR, "GEARS_DEVICE");
    assert_ok(start_add(values, 5, GEARS_ANY));
    assert_ok(gears_wait());
    assert_int_equal(values[2], 5);
    gears_release(values);
}

static void a_failure_is_returned_once_and_its_data_given_back(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    gears_task failed = 0;
    assert_ok(start_on_data(always_fail, GEARS_INOUT, value, &failed));
    gears_plan *follower = plan_append(value, 1);
    gears_plan_after(follower, failed);
    assert_ok(gears_plan_start(follower, NULL));
    assert_error(gears_wait(), GEARS_FAILED, "out of luck");
    assert_ok(gears_wait());
    assert_ok(gears_plan_start(plan_append(value, 2), NULL));
    assert_ok(gears_wait());
    assert_int_equal(*value, 2);
    gears_release(value);
}

static void write_what_was_only_read(const gears_view *data, const void *parameters) {
    (void)parameters;
    gears_plan_start(plan_append(data[0].address, 1), NULL);
}

static void shut_down_inside(const gears_view *data, const void *parameters) {
    (void)parameters;
    *(int *)data[0].address = gears_shutdown();
}

static void a_mistake_inside_a_task_comes_up_to_the_wait(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    assert_ok(start_on_data(write_what_was_only_read, GEARS_IN, value, NULL));
    assert_error(gears_wait(), GEARS_MISUSE, "can only be handed on as that");
    assert_ok(start_on_data(shut_down_inside, GEARS_OUT, value, NULL));
    assert_ok(gears_wait());
    assert_int_equal(*value, GEARS_MISUSE);
    gears_release(value);
}

/* The first start succeeds, so that the last would take the fast path. */
static void start_around_a_refusal(const gears_view *data, const void *parameters) {
    (void)parameters;
    gears_plan_start(plan_append(data[0].address, 1), NULL);
    gears_plan_start(plan_append(NULL, 2), NULL);
    gears_plan_start(plan_append(data[0].address, 3), NULL);
}

static void start_around_a_failure(const gears_view *data, const void *parameters) {
    (void)parameters;
    gears_plan_start(plan_append(data[0].address, 4), NULL);
    gears_fail("gave up");
    gears_plan_start(plan_append(data[0].address, 5), NULL);
}

static void a_gear_that_has_failed_starts_nothing_more(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    assert_ok(start_on_data(start_around_a_refusal, GEARS_INOUT, value, NULL));
    assert_error(gears_wait(), GEARS_MISUSE, "a null pointer");
    assert_int_equal(*value, 1);
    assert_ok(start_on_data(start_around_a_failure, GEARS_INOUT, value, NULL));
    assert_error(gears_wait(), GEARS_FAILED, "gave up");
    assert_int_equal(*value, 14);
    gears_release(value);
}

static void a_thread_with_a_kept_error_starts_nothing_until_it_waits(void **state) {
    (void)state;
    int local = 0, *value = gears_new(int, 1);
    assert_ok(gears_plan_start(plan_append(value, 1), NULL));
    assert_int_equal(gears_count(&local), 0);
    assert_error(gears_plan_start(plan_append(value, 2), NULL), GEARS_MISUSE, "gears_count");
    assert_error(gears_wait(), GEARS_MISUSE, "gears_count");
    assert_ok(gears_plan_start(plan_append(value, 3), NULL));
    assert_ok(gears_wait());
    assert_int_equal(*value, 13);
    gears_release(value);
}

static void a_stall_is_returned_and_cancels_what_waited(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        Ending ending = {0};
        int *never = gears_new_pending(int, 1);
        gears_plan *plan = plan_append(never, 1);
        gears_plan_finally(plan, note_ending, &ending);
        assert_ok(gears_plan_start(plan, NULL));
        assert_error(gears_wait(), GEARS_STALLED, "append waits for");
        assert_contains(gears_error(), "data[0]");
        assert_contains(ending.failure, "stalled");
        assert_int_equal(*never, 0);
        gears_release(never);
        assert_still_works();
    }
}

static void shutdown_returns_what_a_wait_would(void **state) {
    (void)state;
    assert_ok(gears_plan_start(gears_plan_new("unlucky", always_fail), NULL));
    assert_error(gears_shutdown(), GEARS_FAILED, "out of luck");
    assert_still_works();
}

static void *make_another_mistake(void *argument) {
    return !*gears_error() && gears_set_workers(-1) && strstr(gears_error(), "-1") ? argument : NULL;
}

static void each_thread_has_its_own_error(void **state) {
    assert_error(gears_keep(state), GEARS_MISUSE, "gears_keep");
    assert_non_null(join_thread(start_thread(make_another_mistake, (void *)state)));
    assert_contains(gears_error(), "gears_keep");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        api_test(mistakes_in_setters_come_out_of_the_start),
        api_test(the_first_mistake_is_the_one_returned),
        api_test(a_null_plan_is_accepted_until_the_start),
        api_test(bad_pointers_and_sections_are_refused),
        api_test(bad_sizes_give_null),
        api_test(a_file_that_cannot_be_mapped_sets_errno),
        api_test(bad_settings_name_their_variable),
        api_test(the_gpu_is_an_error_where_there_is_none),
        api_test(a_failure_is_returned_once_and_its_data_given_back),
        api_test(a_mistake_inside_a_task_comes_up_to_the_wait),
        api_test(a_gear_that_has_failed_starts_nothing_more),
        api_test(a_thread_with_a_kept_error_starts_nothing_until_it_waits),
        api_test(a_stall_is_returned_and_cancels_what_waited),
        api_test(shutdown_returns_what_a_wait_would),
        api_test(each_thread_has_its_own_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
