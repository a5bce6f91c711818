/* The plans of the C API. */
#include "api_fixture.h"

static void tasks_on_one_data_gear_keep_their_order(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    for (int digit = 1; digit <= 9; digit++) assert_ok(gears_plan_start(plan_append(value, digit), NULL));
    assert_ok(gears_wait());
    assert_int_equal(*value, 123456789);
    gears_release(value);
}

static void sum_inputs(const gears_view *data, const void *parameters) {
    const int count = *(const int *)parameters;
    int sum = 0;
    for (int i = 0; i < count; i++) sum += *(const int *)data[i].address;
    *(int *)data[count].address = sum;
}

static void takes_many_data_gears(void **state) {
    (void)state;
    const int inputs = 3000;
    int *sum = gears_new(int, 1);
    gears_plan *plan = gears_plan_new("sum", sum_inputs);
    for (int i = 0; i < inputs; i++) {
        int *input = gears_new(int, 1);
        assert_ok(gears_plan_start(plan_append(input, i), NULL));
        gears_plan_data(plan, GEARS_IN, input);
        assert_ok(gears_own(sum, input));
        gears_release(input);
    }
    gears_plan_data(plan, GEARS_OUT, sum);
    gears_plan_parameters(plan, &inputs, sizeof inputs);
    assert_ok(gears_plan_start(plan, NULL));
    assert_ok(gears_wait());
    assert_int_equal(*sum, inputs * (inputs - 1) / 2);
    gears_release(sum);
}

static void sections_conflict_where_they_overlap(void **state) {
    (void)state;
    static const size_t sections[][2] = {{0, 3}, {2, 2}, {5, 0}, {1, 4}};
    int *values = gears_new(int, 5);
    for (int digit = 1; digit <= 4; digit++) {
        gears_plan *plan = gears_plan_new("append", append_digit);
        gears_plan_section(plan, GEARS_INOUT, values, sections[digit - 1][0], sections[digit - 1][1]);
        gears_plan_parameters(plan, &digit, sizeof digit);
        assert_ok(gears_plan_start(plan, NULL));
    }
    assert_ok(gears_wait());
    assert_memory_equal(values, ((int[]){1, 14, 124, 24, 4}), 5 * sizeof *values);
    gears_release(values);
}

/* Adds one to each element of a block whose array has rows of 4 and planes of 12. */
static void count_in_block(const gears_view *data, const void *parameters) {
    (void)parameters;
    const size_t row = 4 * sizeof(int), plane = 3 * row;
    int(*block)[3][4] = data->address;
    for (size_t z = 0; z < gears_extent_of(data->bytes, 0, plane); z++)
        for (size_t y = 0; y < gears_extent_of(data->bytes, plane, row); y++)
            for (size_t x = 0; x < gears_extent_of(data->bytes, row, sizeof(int)); x++) block[z][y][x]++;
}

static void takes_blocks(void **state) {
    (void)state;
    int *cells = gears_new(int, 24);
    gears_plan *plan = gears_plan_new("count", count_in_block);
    gears_plan_block(plan, GEARS_INOUT, cells, 4, 1, 2, 1, 2);
    assert_ok(gears_plan_start(plan, NULL));
    plan = gears_plan_new("count", count_in_block);
    gears_plan_block3(plan, GEARS_INOUT, cells, 3, 4, 0, 2, 0, 2, 2, 2);
    assert_ok(gears_plan_start(plan, NULL));
    assert_ok(gears_wait());
    static const int wanted[] = {0, 0, 1, 1, 0, 1, 2, 1, 0, 1, 1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 0, 0};
    assert_memory_equal(cells, wanted, sizeof wanted);
    gears_release(cells);
}

enum { WIDE = 700 };

static void count_in_each(const gears_view *data, const void *parameters) {
    (void)parameters;
    for (int at = 0; at < WIDE; at++) ++*(int *)data[at].address;
}

/* Its sections are apart, or overlap in pairs that are far apart in the list, or are reducers of a loop. */
static void takes_many_sections(void **state) {
    (void)state;
    int *cells = gears_new(int, WIDE);
    for (int way = 0; way < 3; way++) {
        gears_plan *plan = gears_plan_new("count", count_in_each);
        for (int at = 0; at < WIDE; at++)
            gears_plan_section(plan, way == 2 ? GEARS_REDUCE_ADD : GEARS_INOUT, cells,
                               way == 1 ? at % (WIDE / 2) : at, 1);
        if (way == 2) gears_plan_iterate(plan, 100, 1, 1);
        assert_ok(gears_plan_start(plan, NULL));
    }
    assert_ok(gears_wait());
    for (int at = 0; at < WIDE; at++) assert_int_equal(cells[at], at < WIDE / 2 ? 103 : 101);
    gears_release(cells);
}

static void copy_parameters(const gears_view *data, const void *parameters) {
    if ((uintptr_t)parameters % 64) gears_fail("the parameters are not aligned");
    memcpy(data[0].address, parameters, data[0].bytes);
}

static void parameters_are_copied_at_once_and_aligned(void **state) {
    (void)state;
    char given[GEARS_MOST_PARAMETER_BYTES], *seen = gears_new(char, sizeof given);
    for (size_t i = 0; i < sizeof given; i++) given[i] = (char)(i % 101);
    gears_plan *plan = gears_plan_new("copy", copy_parameters);
    gears_plan_data(plan, GEARS_OUT, seen);
    gears_plan_parameters(plan, "replaced", 8);
    gears_plan_parameters(plan, given, sizeof given);
    memset(given, 0, sizeof given);
    assert_ok(gears_plan_start(plan, NULL));
    assert_ok(gears_wait());
    for (size_t i = 0; i < sizeof given; i++) assert_int_equal(seen[i], i % 101);
    gears_release(seen);
}

static atomic_int ticks;

static void tick(const gears_view *data, const void *parameters) {
    (void)data;
    (void)parameters;
    ticks++;
}

static void read_ticks(const gears_view *data, const void *parameters) {
    (void)parameters;
    *(int *)data[0].address = ticks;
}

static void after_waits_for_every_named_task(void **state) {
    (void)state;
    ticks = 0;
    int *gate = gears_new_pending(int, 1), *seen = gears_new(int, 1);
    gears_plan *last = gears_plan_new("last", read_ticks);
    gears_plan_data(last, GEARS_OUT, seen);
    gears_plan_after(last, 0);
    for (int i = 0; i < 20; i++) {
        gears_task task = 0;
        assert_ok(start_on_data(tick, GEARS_IN, gate, &task));
        gears_plan_after(last, task);
    }
    assert_ok(gears_plan_start(last, NULL));
    assert_ok(start_on_data(set_to_seven, GEARS_OUT, gate, NULL));
    assert_ok(gears_wait());
    assert_int_equal(*seen, 20);
    gears_release(gate);
    gears_release(seen);
}

static void note_worker(const gears_view *data, const void *parameters) {
    (void)parameters;
    *(int *)data[0].address = gears_current_worker();
}

static int worker_that_runs(gears_place place) {
    int worker = -2;
    gears_plan *plan = gears_plan_new("note_worker", note_worker);
    gears_plan_data(plan, GEARS_OUT, gears_wrap(&worker, 1));
    gears_plan_on(plan, place);
    assert_ok(gears_plan_start(plan, NULL));
    assert_ok(gears_wait());
    gears_release(&worker);
    return worker;
}

static void runs_where_it_is_told(void **state) {
    (void)state;
    for (int number = 0; number < 8; number++)
        assert_int_equal(worker_that_runs(gears_worker((size_t)number)), number % gears_worker_count());
    assert_int_equal(worker_that_runs(GEARS_BLOCKING), -1);
}

static void append_to_ticks(const gears_view *data, const void *parameters) {
    (void)data;
    ticks = ticks * 10 + *(const int *)parameters;
}

static void higher_priorities_go_first(void **state) {
    (void)state;
    ticks = 0;
    int *gate = gears_new_pending(int, 1);
    for (const int *digit = (const int[]){2, 5, 1, 4, 3, 0}; *digit; digit++) {
        gears_plan *plan = gears_plan_new("ranked", append_to_ticks);
        gears_plan_data(plan, GEARS_IN, gate);
        gears_plan_parameters(plan, digit, sizeof *digit);
        gears_plan_priority(plan, *digit);
        gears_plan_on(plan, gears_worker(0));
        assert_ok(gears_plan_start(plan, NULL));
    }
    gears_plan *opener = gears_plan_new("open", set_to_seven);
    gears_plan_data(opener, GEARS_OUT, gate);
    gears_plan_on(opener, gears_worker(0));
    assert_ok(gears_plan_start(opener, NULL));
    assert_ok(gears_wait());
    assert_int_equal(ticks, 54321);
    gears_release(gate);
}

enum { NX = 37, NY = 5, NZ = 3 };

typedef struct Scale {
    char unused;
    long long factor;
    int offset;
} Scale;

static void number_cell(const gears_view *data, const void *parameters) {
    const Scale *scale = parameters;
    const size_t cell = (gears_index(2) * NY + gears_index(1)) * NX + gears_index(0);
    ((int *)data[0].address)[cell] += (int)((long long)cell * scale->factor) + scale->offset;
    ((long long *)data[1].address)[cell % 2] += (long long)(data[0].bytes / sizeof(int));
}

static const char number_cell_source[] =
    "typedef struct { char unused; long factor; int offset; } Scale;\n"
    "void number_cell(const ulong *at, global int *cells, ulong cell_count, global long *sums,\n"
    "                 ulong sum_count, const Scale *scale) {\n"
    "    const ulong cell = (at[2] * 5 + at[1]) * 37 + at[0];\n"
    "    cells[cell] += cell * scale->factor + scale->offset;\n"
    "    sums[cell % sum_count] += cell_count;\n"
    "} // no newline follows";

static void check_numbering(gears_function *function, gears_place place, size_t nz) {
    const int total = NX * NY * NZ, done = NX * NY * (int)nz;
    int *cells = gears_new(int, total + 2);
    long long *sums = gears_new(long long, 2);
    gears_plan *plan = gears_plan_new("number_cell", function);
    gears_plan_section(plan, GEARS_INOUT, cells, 1, total);
    gears_plan_data(plan, GEARS_REDUCE_ADD, sums);
    gears_plan_parameters(plan, (&(Scale){.factor = 3, .offset = 1}), sizeof(Scale));
    gears_plan_iterate(plan, NX, NY, nz);
    gears_plan_opencl(plan, number_cell_source, "number_cell");
    gears_plan_on(plan, place);
    assert_ok(gears_plan_start(plan, NULL));
    assert_ok(gears_wait());
    for (int cell = -1; cell <= total; cell++)
        assert_int_equal(cells[cell + 1], cell >= 0 && cell < done ? 3 * cell + 1 : 0);
    assert_int_equal(sums[0], (done + 1) / 2 * total);
    assert_int_equal(sums[1], done / 2 * total);
    gears_release(cells);
    gears_release(sums);
}

static void iterates_each_index_once(void **state) {
    (void)state;
    check_numbering(number_cell, GEARS_CPU, NZ);
    check_numbering(number_cell, GEARS_ANY, 0);
}

static void the_device_form_gives_the_same(void **state) {
    (void)state;
    need_device();
    check_numbering(always_fail, GEARS_GPU, NZ);
    check_numbering(NULL, GEARS_GPU, 0);
}

static void a_device_form_that_does_not_build_fails_its_task(void **state) {
    (void)state;
    need_device();
    Ending ending = {0};
    gears_plan *plan = gears_plan_new("broken", do_nothing);
    gears_plan_opencl(plan, "void broken(const ulong *at) {\n    no_such_name++;\n}", "broken");
    gears_plan_on(plan, GEARS_GPU);
    gears_plan_finally(plan, note_ending, &ending);
    assert_ok(gears_plan_start(plan, NULL));
    assert_error(gears_wait(), GEARS_DEVICE_ERROR, "no_such_name");
    assert_contains(gears_error(), ":2:");
    assert_contains(ending.failure, "does not build");
}

static void start_tickers(const gears_view *data, const void *parameters) {
    (void)data;
    (void)parameters;
    for (int i = 0; i < 10; i++) gears_plan_start(gears_plan_new("tick", tick), NULL);
}

static void multiply_ticks(void *argument, const char *failure) {
    note_ending(argument, failure);
    ticks = ticks * 100;
}

static void the_callback_comes_after_children_and_before_followers(void **state) {
    (void)state;
    ticks = 0;
    Ending ending = {0};
    gears_task parent = 0;
    gears_plan *plan = gears_plan_new("parent", start_tickers), *follower = gears_plan_new("tick", tick);
    gears_plan_finally(plan, multiply_ticks, &ending);
    assert_ok(gears_plan_start(plan, &parent));
    gears_plan_after(follower, parent);
    assert_ok(gears_plan_start(follower, NULL));
    assert_ok(gears_wait());
    assert_int_equal(ticks, 1001);
    assert_int_equal(ending.calls, 1);
    assert_string_equal(ending.failure, "none");
}

static void the_callback_learns_of_failure_and_cancellation(void **state) {
    (void)state;
    Ending endings[3] = {0};
    int *lost = gears_new(int, 1), *other = gears_new(int, 1);
    gears_plan *plans[] = {gears_plan_new("unlucky", always_fail), plan_append(lost, 1),
                           plan_append(other, 2)};
    gears_plan_data(plans[0], GEARS_OUT, lost);
    for (int i = 0; i < 3; i++) {
        gears_plan_finally(plans[i], note_ending, &endings[i]);
        assert_ok(gears_plan_start(plans[i], NULL));
    }
    assert_error(gears_wait(), GEARS_FAILED, "gear unlucky failed: out of luck");
    assert_contains(gears_error(), "plan_test.c:");
    for (int i = 0; i < 3; i++) {
        assert_int_equal(endings[i].calls, 1);
        assert_string_equal(endings[i].failure, i < 2 ? "out of luck" : "none");
    }
    assert_int_equal(*lost, 0);
    assert_int_equal(*other, 2);
    gears_release(lost);
    gears_release(other);
}

static void a_failing_index_fails_the_loop(void **state) {
    (void)state;
    gears_plan *plan = gears_plan_new("unlucky", always_fail);
    gears_plan_iterate(plan, 100000, 100000, 1);
    assert_ok(gears_plan_start(plan, NULL));
    assert_error(gears_wait(), GEARS_FAILED, "out of luck");
}

static void start_fibonacci(int n, int *result);

static void fibonacci(const gears_view *data, const void *parameters) {
    const int n = *(const int *)parameters;
    int *result = data[0].address;
    *result = n;
    if (n < 2) return;
    int *left = gears_new(int, 1), *right = gears_new(int, 1);
    start_fibonacci(n - 1, left);
    start_fibonacci(n - 2, right);
    if (!gears_wait()) *result = *left + *right;
}

static void start_fibonacci(int n, int *result) {
    gears_plan *plan = gears_plan_new("fibonacci", fibonacci);
    gears_plan_data(plan, GEARS_OUT, result);
    gears_plan_parameters(plan, &n, sizeof n);
    gears_plan_start(plan, NULL);
}

static void tasks_start_and_wait(void **state) {
    (void)state;
    int *result = gears_new(int, 1);
    start_fibonacci(16, result);
    assert_ok(gears_wait());
    assert_int_equal(*result, 987);
    gears_release(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        api_test(tasks_on_one_data_gear_keep_their_order),
        api_test(takes_many_data_gears),
        api_test(takes_many_sections),
        api_test(takes_blocks),
        api_test(sections_conflict_where_they_overlap),
        api_test(parameters_are_copied_at_once_and_aligned),
        api_test(after_waits_for_every_named_task),
        api_test(runs_where_it_is_told),
        api_test(higher_priorities_go_first),
        api_test(iterates_each_index_once),
        api_test(the_device_form_gives_the_same),
        api_test(a_device_form_that_does_not_build_fails_its_task),
        api_test(the_callback_comes_after_children_and_before_followers),
        api_test(the_callback_learns_of_failure_and_cancellation),
        api_test(a_failing_index_fails_the_loop),
        api_test(tasks_start_and_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
