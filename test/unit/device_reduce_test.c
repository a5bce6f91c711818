/* Reducers: identities, folds, and the bound on private copies. */
#include "device_fixture.h"

#include <math.h>

/* Index x stores input x in the private copy of work-item x, so the result is the device's fold alone.
 * Work-items past the extent leave the identity. The elements are copied as bytes, so one kernel serves. */
/* clang-format off */
static const gears_kernel store_kernel = {
    .source = "kernel void gears_each(" DATA(inputs) DATA(copies) EXTENT ") {\n"
              "    ulong size = inputs_count / nx, x = get_global_id(0);\n"
              "    for (ulong i = 0; i < size && x < nx; i++)\n"
              "        copies[copies_offset + x * size + i] = inputs[inputs_offset + x * size + i];\n"
              "}"};
/* clang-format on */

static const gears_parameter byte_parameter = {
    .name = "inputs", .type = {.size = 1, .alignment = 1, .kind = GEARS_KIND_UNSIGNED}};

/* Gives the job's error. */
static const char *fold(gears_kind kind, size_t size, gears_mode mode, const void *inputs, size_t count,
                        void *result) {
    static Job job;
    const gears_parameter reducer = {
        .name = "result", .mode = mode, .type = {.size = size, .alignment = size, .kind = kind}};
    const gears_parameter *const parameters[] = {&byte_parameter, &reducer};
    const gears_gear gear = {.name = "store", .kernel = &store_kernel, .data_parameters = parameters};
    Data from = {.elements = (int *)inputs, .bytes = size * count};
    Data target = {.bytes = size};
    prepare(&job, &gear, count,
            (DeviceUse[]){whole(&from, GEARS_IN),
                          {.range = {&target, 0, size}, .mode = mode, .reduction = result}},
            2);
    run(&job);
    assert_null(target.copies);
    drop_copies(&from);
    return job.error;
}

/* The bits of the fold of the inputs, and of none of them. */
#define assert_folds(type, kind, mode, folded, identity, ...)                                                \
    do {                                                                                                     \
        const type inputs[] = {__VA_ARGS__}, expected[] = {folded, identity};                                \
        type results[2];                                                                                     \
        size_t count = sizeof inputs / sizeof *inputs;                                                       \
        assert_string_equal(fold(kind, sizeof(type), mode, inputs, count, &results[0]), "");                 \
        assert_string_equal(fold(kind, sizeof(type), mode, inputs, 0, &results[1]), "");                     \
        assert_memory_equal(results, expected, sizeof results);                                              \
    } while (0)

static void folds_signed_integers(void **state) {
    (void)state;
    assert_folds(int32_t, GEARS_KIND_SIGNED, GEARS_REDUCE_ADD, INT32_MIN + 1, 0, INT32_MAX, 5, -3);
    assert_folds(int16_t, GEARS_KIND_SIGNED, GEARS_REDUCE_MULTIPLY, -3, 1, -1, -1, -3);
    assert_folds(int8_t, GEARS_KIND_SIGNED, GEARS_REDUCE_MIN, -7, INT8_MAX, 3, -7, 100);
    assert_folds(int64_t, GEARS_KIND_SIGNED, GEARS_REDUCE_MAX, -2, INT64_MIN, -9, -2, -5);
}

static void folds_unsigned_integers(void **state) {
    (void)state;
    assert_folds(uint8_t, GEARS_KIND_UNSIGNED, GEARS_REDUCE_AND, 0x81, UINT8_MAX, 0xF1, 0x8F);
    assert_folds(uint8_t, GEARS_KIND_UNSIGNED, GEARS_REDUCE_OR, 0x93, 0, 0x11, 0x83);
    assert_folds(uint8_t, GEARS_KIND_UNSIGNED, GEARS_REDUCE_XOR, 0x92, 0, 0x11, 0x83);
    assert_folds(uint32_t, GEARS_KIND_UNSIGNED, GEARS_REDUCE_MIN, 7, UINT32_MAX, 0x80000000, 7);
    assert_folds(uint64_t, GEARS_KIND_UNSIGNED, GEARS_REDUCE_MAX, UINT64_MAX - 1, 0, 7, UINT64_MAX - 1);
}

static void keeps_a_bool_at_0_or_1(void **state) {
    (void)state;
    assert_folds(bool, GEARS_KIND_BOOL, GEARS_REDUCE_ADD, true, false, true, true, false);
    assert_folds(bool, GEARS_KIND_BOOL, GEARS_REDUCE_AND, true, true, true, true);
    assert_folds(bool, GEARS_KIND_BOOL, GEARS_REDUCE_MIN, false, true, true, false);
    assert_folds(bool, GEARS_KIND_BOOL, GEARS_REDUCE_XOR, false, false, true, true);
}

static void folds_floating_numbers(void **state) {
    (void)state;
    assert_folds(float, GEARS_KIND_FLOATING, GEARS_REDUCE_ADD, 3.75F, -0.0F, 1.5F, 2.25F);
    assert_folds(double, GEARS_KIND_FLOATING, GEARS_REDUCE_MULTIPLY, -3.0, 1.0, 1.5, -2.0);
    assert_folds(float, GEARS_KIND_FLOATING, GEARS_REDUCE_MIN, 2.0F, INFINITY, NAN, 2.0F, 3.0F);
    assert_folds(double, GEARS_KIND_FLOATING, GEARS_REDUCE_MAX, -2.0, -INFINITY, -3.0, NAN, -2.0);
}

static void refuses_what_it_cannot_fold(void **state) {
    (void)state;
    char result[16];
    assert_contains(fold(GEARS_KIND_FLOATING, 16, GEARS_REDUCE_ADD, NULL, 0, result), "elements of result");
    assert_contains(fold(GEARS_KIND_FLOATING, 4, GEARS_REDUCE_XOR, NULL, 0, result), "elements of result");
}

/* Counts the indices by remainder in two reducers of different sizes. */
#define MY_BIN(name) INTS(name) "[get_global_id(0) * " #name "_count + x % " #name "_count]"
static const gears_kernel tally_kernel = {.source = "kernel void gears_each(" DATA(few) DATA(many) EXTENT
                                          ") {" EACH(x, 0) MY_BIN(few) "++, " MY_BIN(many) "++; }"};
static const gears_gear tally_gear = {
    .name = "tally", .kernel = &tally_kernel, .data_parameters = int_parameters};

static void check_tally(size_t indices, size_t bin_count) {
    Data bins[2] = {counting_ints(3), counting_ints(bin_count)};
    Job job;
    prepare(&job, &tally_gear, indices,
            (DeviceUse[]){whole(&bins[0], GEARS_REDUCE_ADD), whole(&bins[1], GEARS_REDUCE_ADD)}, 2);
    for (int i = 0; i < 2; i++) job.uses[i].reduction = bins[i].elements;
    traffic_since_last_call();
    assert_string_equal(run(&job), "");
    assert_ints_moved(0, 3 + bin_count);
    for (int i = 0; i < 2; i++) {
        size_t count = bins[i].bytes / sizeof(int);
        for (size_t bin = 0; bin < count; bin++)
            assert_int_equal(bins[i].elements[bin], indices / count + (bin < indices % count));
        drop(&bins[i]);
    }
}

static void folds_arrays_of_any_size(void **state) {
    (void)state;
    check_tally(1, 1);
    check_tally(1000003, 1);
    check_tally(1000003, 1000);
    check_tally(100003, 5000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_signed_integers),       cmocka_unit_test(folds_unsigned_integers),
        cmocka_unit_test(keeps_a_bool_at_0_or_1),      cmocka_unit_test(folds_floating_numbers),
        cmocka_unit_test(refuses_what_it_cannot_fold), cmocka_unit_test(folds_arrays_of_any_size),
    };
    return cmocka_run_group_tests(tests, load_driver, stop_device);
}
