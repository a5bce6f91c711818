/* Sort: by radix, from the lowest digit up. Each pass moves the keys and values between their own buffers
 * and a spare pair.
 *
 * All scratch memory is taken before the first command, so that GEARS_ANY can fall back if there is too
 * little. */
#include "gears/device/fold_plan.h"
#include "gears/device/forms.h"
#include "gears/device/sort_plan.h"

enum { SPANS_PER_UNIT = 8 };

typedef struct Sorting {
    SortInput input;
    SortPlan plan;
    gears_opencl_region keys[2], values[2]; /* an even pass reads the first of each */
    gears_opencl_region given_values;       /* values[0], unless that is an aligned copy */
} Sorting;

/* With no values the keys stand in for them, and are not used. */
static size_t value_stride(const Sorting *sorting) {
    return sorting->input.value_size ? sorting->input.value_size : sorting->input.key_size;
}

/* PASS_PARAMETERS, in kernels/parts/sort_keys.cl. */
#define PASS_ARGUMENTS(sorting, pass)                                                                        \
    ELEMENTS((sorting)->keys[(pass) % 2], (sorting)->input.key_size),                                        \
        ELEMENTS((sorting)->keys[1 - (pass) % 2], (sorting)->input.key_size),                                \
        ELEMENTS((sorting)->values[(pass) % 2], value_stride(sorting)),                                      \
        ELEMENTS((sorting)->values[1 - (pass) % 2], value_stride(sorting)),                                  \
        ARGUMENT(uint64_t, (sorting)->input.count), ARGUMENT(uint32_t, (sorting)->input.order),              \
        ARGUMENT(uint32_t, pass)

static Spans key_spans(const Sorting *sorting) {
    const size_t wanted = (size_t)gears_opencl_device()->compute_units * SPANS_PER_UNIT;
    return spans_of(sorting->input.count, sorting->plan.tile, wanted);
}

static void sort_by_spans(const Sorting *sorting, Method method) {
    const SortPlan *plan = &sorting->plan;
    const Spans spans = key_spans(sorting);
    const gears_opencl_region table = gears_opencl_scratch(spans.count * plan->digits * sizeof(uint64_t));
    const FoldPlan fold_plan = fold_plan_for(method, ELEMENT_U64, "scan_spans");
    const gears_opencl_region partials = fold_plan_partials(&fold_plan, table);
    gears_opencl_copy(sorting->values[0], sorting->given_values);
    for (unsigned pass = 0; pass < plan->passes; pass++) {
        const gears_opencl_argument arguments[] = {PASS_ARGUMENTS(sorting, pass),
                                                   ARGUMENT(uint64_t, spans.length), MEMORY(table)};
        const size_t argument_count = sizeof arguments / sizeof *arguments;
        program_launch(&plan->program, "count_spans", spans.count, arguments, argument_count);
        fold_plan_scan(&fold_plan, table, table, false, partials);
        program_launch(&plan->program, "move_spans", spans.count, arguments, argument_count);
    }
}

/* The size of a Progress and its statuses, in kernels/sort_chained.cl. */
static size_t progress_bytes(const SortPlan *plan, size_t tiles) {
    return 64 * sizeof(uint32_t) +
           (plan->passes * sizeof(uint64_t) + tiles * plan->status_size) * plan->digits;
}

static void sort_chained(const Sorting *sorting) {
    const SortPlan *plan = &sorting->plan;
    const SortInput *input = &sorting->input;
    const Spans spans = key_spans(sorting);
    const size_t tiles = block_count(input->count, plan->tile);
    const gears_opencl_region progress = gears_opencl_scratch(progress_bytes(plan, tiles));
    gears_opencl_clear(progress);
    gears_opencl_copy(sorting->values[0], sorting->given_values);
    LAUNCH(&plan->program, "count_all_digits", spans.count, ELEMENTS(sorting->keys[0], input->key_size),
           ARGUMENT(uint64_t, input->count), ARGUMENT(uint64_t, spans.length),
           ARGUMENT(uint32_t, input->order), MEMORY(progress));
    for (unsigned pass = 0; pass < plan->passes; pass++)
        LAUNCH(&plan->program, "move_chained", tiles, PASS_ARGUMENTS(sorting, pass), MEMORY(progress));
}

static KeyOrder order_of(Element element) {
    if (element_is_floating(element)) return ORDER_FLOATING;
    return element_is_signed(element) ? ORDER_SIGNED : ORDER_UNSIGNED;
}

/* A value's type may have less alignment than the word as which the kernels move it. */
static gears_opencl_region aligned(gears_opencl_region values, size_t value_size) {
    return values.offset % value_size ? gears_opencl_scratch(values.bytes) : values;
}

void device_form_sort(Element element, gears_opencl_region keys, gears_opencl_region values,
                      size_t value_size) {
    const size_t key_size = element_size(element);
    const SortInput input = {keys.bytes / key_size, key_size, value_size, order_of(element)};
    const Method method = device_method();
    if (method == METHOD_INVALID || input.count < 2) return;

    const gears_opencl_region spare_keys = gears_opencl_scratch(keys.bytes);
    const Sorting sorting = {.input = input,
                             .plan = sort_plan_for(method, &input),
                             .keys = {keys, spare_keys},
                             .values = {value_size ? aligned(values, value_size) : keys,
                                        value_size ? gears_opencl_scratch(values.bytes) : spare_keys},
                             .given_values = value_size ? values : keys};
    if (sorting.plan.method == METHOD_CHAINED)
        sort_chained(&sorting);
    else
        sort_by_spans(&sorting, method);
    gears_opencl_copy(sorting.given_values, sorting.values[0]);
}
