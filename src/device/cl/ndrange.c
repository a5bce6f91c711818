/* PoCL compiles a kernel again for each local size, so only a few sizes are used. */
#include "device/cl/ndrange.h"

#include "base/numbers.h"

enum { FULL_GROUP = 256, SMALL_GPU_GROUP = 64, SMALL_CPU_GROUP = 8, WARP = 32, NARROW = 4 };

/* NVIDIA's limit in the second and third dimensions, which OpenCL has no way to state. */
enum { MOST_GROUPS_BEYOND_X = 65535 };

static size_t power_of_two_within(size_t wanted, size_t limit) {
    while (wanted > 1 && wanted > limit) wanted /= 2;
    return wanted;
}

static size_t saturated_product(const size_t factors[3]) {
    size_t product = 1;
    for (int d = 0; d < 3; d++)
        if (__builtin_mul_overflow(product, factors[d], &product)) return SIZE_MAX;
    return product;
}

/* Full groups, unless there would be too few of them to keep every compute unit busy. */
static size_t group_size(const DeviceInfo *info, size_t indices, size_t most_items) {
    size_t small = info->is_gpu ? SMALL_GPU_GROUP : SMALL_CPU_GROUP;
    if (most_items < small) return 1;
    return smaller(indices, most_items) / FULL_GROUP > info->compute_units ? FULL_GROUP : small;
}

/* The local size of a dimension other than the last, chosen so that few work-items lie past the extent. */
static size_t side_for(size_t extent) {
    if (extent == 1) return 1;
    return extent > WARP / 2 ? WARP : NARROW;
}

static void choose_local(NdRange *ndrange, const DeviceInfo *info, const size_t extent[3], size_t group) {
    for (cl_uint d = 0; d < ndrange->dimensions; d++) {
        size_t wanted = d + 1 == ndrange->dimensions ? group : smaller(group, side_for(extent[d]));
        ndrange->local[d] = power_of_two_within(wanted, info->most_local[d]);
        group /= ndrange->local[d];
    }
}

/* The first dimensions get their groups first, which keeps neighbouring work-items on neighbouring memory. */
static void choose_global(NdRange *ndrange, const size_t extent[3], size_t most_items) {
    size_t groups_left = most_items / saturated_product(ndrange->local);
    for (cl_uint d = 0; d < ndrange->dimensions; d++) {
        size_t groups = smaller(divide_up(extent[d], ndrange->local[d]), groups_left);
        groups = smaller(groups, d ? MOST_GROUPS_BEYOND_X : INT32_MAX);
        ndrange->global[d] = groups * ndrange->local[d];
        if (groups > 1) groups_left /= groups;
    }
}

NdRange ndrange_choose(const DeviceInfo *info, size_t most_group, const size_t extent[3], size_t most_items) {
    NdRange ndrange = {.dimensions = 3, .global = {1, 1, 1}, .local = {1, 1, 1}};
    while (ndrange.dimensions > 1 && extent[ndrange.dimensions - 1] == 1) ndrange.dimensions--;
    most_items = smaller(most_items, NDRANGE_MOST_ITEMS);
    size_t group = group_size(info, saturated_product(extent), most_items);
    choose_local(&ndrange, info, extent, power_of_two_within(group, most_group));
    choose_global(&ndrange, extent, most_items);
    return ndrange;
}

static bool check_group(const NdRange *ndrange, const DeviceInfo *info, size_t most_group, Problem *problem) {
    size_t items = saturated_product(ndrange->local);
    if (info->nvidia_capability)
        most_group = info->most_group; /* the driver reports 256 even for kernels that allow more */
    if (items > most_group)
        return problem_set(problem, "its work-groups have %zu items, and the kernel allows %zu there", items,
                           most_group);
    for (int d = 0; d < 3; d++)
        if (ndrange->local[d] > info->most_local[d])
            return problem_set(problem,
                               "its work-groups are %zu long in dimension %d, and the device allows %zu",
                               ndrange->local[d], d, info->most_local[d]);
    return true;
}

bool ndrange_in_groups(NdRange *ndrange, const DeviceInfo *info, size_t most_group, const size_t extent[3],
                       const size_t group[3], Problem *problem) {
    ndrange->dimensions = 1;
    for (cl_uint d = 0; d < 3; d++) {
        ndrange->local[d] = group[d] ? group[d] : 1;
        size_t groups = divide_up(extent[d], ndrange->local[d]);
        size_t most_groups = d && info->nvidia_capability ? MOST_GROUPS_BEYOND_X : INT32_MAX;
        if (groups > most_groups || __builtin_mul_overflow(groups, ndrange->local[d], &ndrange->global[d]))
            return problem_set(problem, "it has %zu work-groups in dimension %u, and the device allows %zu",
                               groups, d, most_groups);
        if (ndrange->global[d] > 1) ndrange->dimensions = d + 1;
    }
    return check_group(ndrange, info, most_group, problem);
}
