#include "device/cl/ndrange.h"
#include "unit.h"

static const DeviceInfo gpu = {.is_gpu = true, .compute_units = 132, .most_local = {1024, 1024, 64}};
static const DeviceInfo cpu = {.is_cpu = true, .compute_units = 2, .most_local = {4096, 4096, 4096}};
static const DeviceInfo cramped = {.compute_units = 1, .most_local = {48, 3, 1}};

static const size_t sizes[] = {1, 2, 5, 17, 255, 257, 70001, 5000000, (size_t)1 << 33, SIZE_MAX};
enum { SIZES = sizeof sizes / sizeof *sizes };

static void check_limits(const DeviceInfo *info, size_t most_group, const size_t extent[3],
                         size_t most_items) {
    NdRange ndrange = ndrange_choose(info, most_group, extent, most_items);
    assert_in_range(ndrange.local[0] * ndrange.local[1] * ndrange.local[2], 1, most_group);
    assert_in_range(ndrange_items(&ndrange), 1,
                    most_items < NDRANGE_MOST_ITEMS ? most_items : NDRANGE_MOST_ITEMS);
    for (cl_uint d = 0; d < 3; d++) {
        assert_in_range(ndrange.local[d], 1, info->most_local[d]);
        assert_int_equal(ndrange.global[d] % ndrange.local[d], 0);
        assert_in_range(ndrange.global[d] / ndrange.local[d], 1, d ? 65535 : INT32_MAX);
        assert_true(ndrange.global[d] - ndrange.local[d] < extent[d]);
        assert_true(d < ndrange.dimensions || (extent[d] == 1 && ndrange.global[d] == 1));
    }
}

static void stays_within_every_limit(void **state) {
    (void)state;
    const DeviceInfo *devices[] = {&gpu, &cpu, &cramped};
    const size_t groups[] = {1, 96, 1024};
    const size_t items[] = {1, 7, 100, 70000, SIZE_MAX};
    for (size_t i = 0; i < SIZES * SIZES * SIZES; i++) {
        const size_t extent[3] = {sizes[i % SIZES], sizes[i / SIZES % SIZES], sizes[i / SIZES / SIZES]};
        for (size_t j = 0; j < 3 * 3 * 5; j++)
            check_limits(devices[j % 3], groups[j / 3 % 3], extent, items[j / 9]);
    }
}

static void gives_each_index_a_work_item_when_it_can(void **state) {
    (void)state;
    NdRange line = ndrange_choose(&gpu, 1024, (size_t[]){(1 << 25) + 1, 1, 1}, SIZE_MAX);
    assert_int_equal(line.local[0], 256);
    assert_int_equal(line.global[0], (1 << 25) + 256);
    NdRange picture = ndrange_choose(&gpu, 1024, (size_t[]){1921, 1080, 1}, SIZE_MAX);
    assert_int_equal(picture.local[0], 32);
    assert_int_equal(picture.local[1], 8);
    assert_int_equal(ndrange_items(&picture), 1952 * 1080);
    NdRange column = ndrange_choose(&gpu, 1024, (size_t[]){1, 1 << 20, 1}, SIZE_MAX);
    assert_int_equal(ndrange_items(&column), 1 << 20);
}

static void uses_two_local_sizes_for_all_lines(void **state) {
    (void)state;
    for (size_t count = 1; count < 5000; count++) {
        size_t local = ndrange_choose(&cpu, 4096, (size_t[]){count, 1, 1}, SIZE_MAX).local[0];
        assert_true(local == 8 || local == 256);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stays_within_every_limit),
        cmocka_unit_test(gives_each_index_a_work_item_when_it_can),
        cmocka_unit_test(uses_two_local_sizes_for_all_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
