#include "gears/device/sort_plan.h"

extern const char kernel_source_sort_chained[], kernel_source_sort_groups[], kernel_source_sort_serial[];

enum { SERIAL_TILE = 4096, BATCH_BYTES = 128, TEAM = 32, PORTABLE_BYTES_AN_ITEM = 32 };

/* A 32-bit status has 30 bits for a count, which includes what fills up the last tile. */
static const size_t MOST_FOR_SHORT_STATUSES = (1 << 30) - (1 << 16);

static size_t widest(const SortInput *input) {
    return input->value_size > input->key_size ? input->value_size : input->key_size;
}

/* A work-group needs a work-item for each digit, unless it is one work-item. */
static SortPlan sort_plan_of(Method method, const char *source, const SortInput *input, size_t group,
                             size_t items) {
    const unsigned digit_bits = group == 1 || group >= 256 ? 8 : 4;
    SortPlan plan = {.method = method,
                     .program = program_of(source, group),
                     .tile = group * items,
                     .digits = (size_t)1 << digit_bits,
                     .passes = 8 * (unsigned)input->key_size / digit_bits};
    program_define_type(&plan.program, "KEY", unsigned_type(input->key_size));
    program_define_type(&plan.program, "VALUE", unsigned_type(input->value_size));
    program_define(&plan.program, "HAS_VALUES", input->value_size != 0);
    program_define(&plan.program, "DIGIT_BITS", digit_bits);
    program_define(&plan.program, "ITEMS", items);
    return plan;
}

/* The keys that a work-item holds, as timed on an H200. */
static size_t items_with_ptx(const SortInput *input) {
    if (widest(input) == 8) return 18;
    return input->value_size ? 32 : 36;
}

static size_t portable_items(const SortInput *input) { return PORTABLE_BYTES_AN_ITEM / widest(input); }

static SortPlan chained_plan(const SortInput *input) {
    const size_t items = device_takes_ptx() ? items_with_ptx(input) : portable_items(input);
    SortPlan plan = sort_plan_of(METHOD_CHAINED, kernel_source_sort_chained, input, USUAL_GROUP, items);
    plan.status_size = input->count <= MOST_FOR_SHORT_STATUSES ? 4 : 8;
    program_define(&plan.program, "STATUS_BITS", 8 * plan.status_size);
    program_define(&plan.program, "LOOKS", 4);
    if (device_takes_ptx()) {
        program_define(&plan.program, "WITH_PTX", 1);
        program_define(&plan.program, "ORDER", input->order);
    }
    return plan;
}

/* A GPU has too little private memory to gather keys in. */
static SortPlan serial_plan(const SortInput *input) {
    SortPlan plan = sort_plan_of(METHOD_SERIAL, kernel_source_sort_serial, input, 1, SERIAL_TILE);
    program_define(&plan.program, "BATCH", gears_opencl_device()->is_gpu ? 1 : BATCH_BYTES / widest(input));
    return plan;
}

/* The size of a LocalTile, in kernels/parts/sort_tile.cl. */
static size_t local_bytes(const SortPlan *plan, const SortInput *input) {
    const size_t group = plan->program.group;
    return plan->tile * widest(input) + (plan->digits + group) * sizeof(uint64_t) +
           2 * (group / TEAM) * plan->digits * sizeof(uint32_t);
}

static bool can_run(const SortPlan *plan, const char *counter, const char *mover) {
    return program_can_run(&plan->program, counter) && program_can_run(&plan->program, mover);
}

SortPlan sort_plan_for(Method method, const SortInput *input) {
    if (method == METHOD_CHAINED) {
        const SortPlan plan = chained_plan(input);
        if (device_method_is_forced() || can_run(&plan, "count_all_digits", "move_chained")) return plan;
    }
    for (size_t group = USUAL_GROUP; method != METHOD_SERIAL && group >= SMALLEST_GROUP; group /= 2) {
        const SortPlan plan =
            sort_plan_of(METHOD_GROUPS, kernel_source_sort_groups, input, group, portable_items(input));
        if (program_has_room(&plan.program, local_bytes(&plan, input)) &&
            can_run(&plan, "count_spans", "move_spans"))
            return plan;
    }
    return serial_plan(input);
}
