/* What the tests of the public API share. cmocka's assertions belong to the main thread, so tasks and other
 * threads only record what they saw. */
#ifndef GEARS_API_FIXTURE_H
#define GEARS_API_FIXTURE_H

#include "gears.h"

#include "context/data/data.h"

#include "unit.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        if (!strstr(text, part)) fail_msg("\"%s\" lacks \"%s\"", text, part);                                \
    } while (0)

#define assert_error(call, status, part)                                                                     \
    do {                                                                                                     \
        assert_int_equal(call, status);                                                                      \
        assert_contains(gears_error(), part);                                                                \
    } while (0)

#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        if (call) fail_msg("%s: %s", #call, gears_error());                                                  \
    } while (0)

static inline int leaves_nothing(void **state) {
    (void)state;
    assert_ok(gears_shutdown());
    assert_int_equal(data_live_count(), 0);
    assert_int_equal(pool_cells_out(), 0);
    return 0;
}

static inline int sets_workers(void **state) { return setenv("GEARS_WORKERS", *state, 1); }

/* A test after which the runtime must stop, with nothing leaked. */
#define api_test_with(test, workers)                                                                         \
    { #test " with " workers, test, sets_workers, leaves_nothing, workers }
#define api_test(test) api_test_with(test, "1"), api_test_with(test, "2"), api_test_with(test, "5")

static inline void need_device(void) {
    if (!gears_device_name()) skip();
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
    return thread;
}

static inline void *join_thread(pthread_t thread) {
    void *result = NULL;
    assert_int_equal(pthread_join(thread, &result), 0);
    return result;
}

/* ---- Functions for tasks ---- */

static inline void do_nothing(const gears_view *data, const void *parameters) {
    (void)data;
    (void)parameters;
}

static inline void always_fail(const gears_view *data, const void *parameters) {
    (void)data;
    (void)parameters;
    gears_fail("out of %s", "luck");
}

/* Appends a decimal digit to each element, so the result spells the order of the tasks. */
static inline void append_digit(const gears_view *data, const void *parameters) {
    int *values = data[0].address;
    for (size_t i = 0; i < data[0].bytes / sizeof *values; i++)
        values[i] = values[i] * 10 + *(const int *)parameters;
}

static inline gears_plan *plan_append(int *values, int digit) {
    gears_plan *plan = gears_plan_new("append", append_digit);
    gears_plan_data(plan, GEARS_INOUT, values);
    gears_plan_parameters(plan, &digit, sizeof digit);
    return plan;
}

static inline void add_at_index(const gears_view *data, const void *parameters) {
    ((int *)data[0].address)[gears_index(0)] += *(const int *)parameters;
}

static inline int start_add(int *values, int step, gears_place place) {
    static const char source[] =
        "void add(const ulong *at, global int *values, ulong count, const int *step) {\n"
        "    values[at[0]] += *step;\n"
        "}";
    gears_plan *plan = gears_plan_new("add", add_at_index);
    gears_plan_data(plan, GEARS_INOUT, values);
    gears_plan_parameters(plan, &step, sizeof step);
    gears_plan_iterate(plan, gears_count(values), 1, 1);
    gears_plan_opencl(plan, source, "add");
    gears_plan_on(plan, place);
    return gears_plan_start(plan, NULL);
}

static inline void set_to_seven(const gears_view *data, const void *parameters) {
    (void)parameters;
    *(int *)data[0].address = 7;
}

static inline int start_on_data(gears_function *function, gears_mode mode, int *values, gears_task *task) {
    gears_plan *plan = gears_plan_new("on_data", function);
    gears_plan_data(plan, mode, values);
    return gears_plan_start(plan, task);
}

/* ---- Completion ---- */

typedef struct Ending {
    int calls;
    char failure[256];
} Ending;

static inline void note_ending(void *argument, const char *failure) {
    Ending *ending = argument;
    ending->calls++;
    snprintf(ending->failure, sizeof ending->failure, "%s", failure ? failure : "none");
}

#endif
