/* Sort: by radix, from the lowest digit up. Each pass moves the keys and values between their own buffers
 * and a spare pair.
 *
 * All scratch memory is taken before the first command, so that GEARS_ANY can fall back if there is too
 * little. */
#include "gears/device/fold_plan.h"
#include "gears/device/forms.h"

extern const char kernel_source_sort_chained[], kernel_source_sort_groups[], kernel_source_sort_serial[];

enum { BATCH_BYTES = 128, TEAM = 32, PORTABLE_BYTES_AN_ITEM = 32 };

/* A 32-bit status has 30 bits for a count, which includes what fills up the last tile. */
static const size_t MOST_FOR_SHORT_STATUSES = (1 << 30) - (1 << 16);

typedef struct Sort {
    size_t count, key_size, value_size;
    unsigned order;                         /* 0, 1 or 2, for unsigned, signed or floating keys */
    gears_opencl_region keys[2], values[2]; /* an even pass reads the first of each */
    gears_opencl_region given_values;       /* values[0], unless that is an aligned copy */
    KernelProgram program;
    size_t tile, digits;
    unsigned passes; /* even, so the keys end where they began */
} Sort;

/* ---- Choosing the kernels and their tile size ---- */

static size_t widest(const Sort *sort) {
    return sort->value_size > sort->key_size ? sort->value_size : sort->key_size;
}
static size_t status_size(const Sort *sort) { return sort->count <= MOST_FOR_SHORT_STATUSES ? 4 : 8; }

/* A work-group needs a work-item for each digit, unless it is one work-item. */
static void use_kernels(Sort *sort, const char *source, size_t group, size_t items) {
    const unsigned digit_bits = group == 1 || group >= 256 ? 8 : 4;
    sort->program = program_of(source, group);
    sort->tile = group * items;
    sort->digits = (size_t)1 << digit_bits;
    sort->passes = 8 * (unsigned)sort->key_size / digit_bits;
    program_add_options(&sort->program, "-DKEY=%s -DVALUE=%s -DHAS_VALUES=%d -DDIGIT_BITS=%u -DITEMS=%zu ",
                        unsigned_type(sort->key_size), unsigned_type(sort->value_size), sort->value_size != 0,
                        digit_bits, items);
}

/* The keys that a work-item holds, as timed on an H200. */
static size_t items_with_ptx(const Sort *sort) {
    if (widest(sort) == 8) return 18;
    return sort->value_size ? 32 : 36;
}

static size_t portable_items(const Sort *sort) { return PORTABLE_BYTES_AN_ITEM / widest(sort); }

static bool try_chained(Sort *sort) {
    use_kernels(sort, kernel_source_sort_chained, USUAL_GROUP,
                device_takes_ptx() ? items_with_ptx(sort) : portable_items(sort));
    program_add_options(&sort->program, "-DSTATUS_BITS=%zu -DLOOKS=4 ", 8 * status_size(sort));
    if (device_takes_ptx()) program_add_options(&sort->program, "-DWITH_PTX=1 -DORDER=%u ", sort->order);
    return device_method_is_forced() ||
           program_can_run(&sort->program, 0, "count_all_digits", "move_chained");
}

/* The size of a LocalTile, in kernels/parts/sort_tile.cl. */
static size_t local_bytes(const Sort *sort) {
    const size_t group = sort->program.group;
    return sort->tile * widest(sort) + (sort->digits + group) * sizeof(uint64_t) +
           2 * (group / TEAM) * sort->digits * sizeof(uint32_t);
}

static void choose_span_kernels(Sort *sort, Method method) {
    for (size_t group = USUAL_GROUP; method != METHOD_SERIAL && group >= SMALLEST_GROUP; group /= 2) {
        use_kernels(sort, kernel_source_sort_groups, group, portable_items(sort));
        if (program_can_run(&sort->program, local_bytes(sort), "count_spans", "move_spans")) return;
    }
    use_kernels(sort, kernel_source_sort_serial, 1, SERIAL_TILE);
    /* A GPU has too little private memory to gather keys in. */
    program_add_options(&sort->program, "-DBATCH=%zu ",
                        gears_opencl_device()->is_gpu ? 1 : BATCH_BYTES / widest(sort));
}

/* ---- The passes ---- */

/* With no values the keys stand in for them, and are not used. */
static size_t value_stride(const Sort *sort) { return sort->value_size ? sort->value_size : sort->key_size; }

/* PASS_PARAMETERS, in kernels/parts/sort_keys.cl. */
#define PASS_ARGUMENTS(sort, pass)                                                                           \
    ELEMENTS((sort)->keys[(pass) % 2], (sort)->key_size),                                                    \
        ELEMENTS((sort)->keys[1 - (pass) % 2], (sort)->key_size),                                            \
        ELEMENTS((sort)->values[(pass) % 2], value_stride(sort)),                                            \
        ELEMENTS((sort)->values[1 - (pass) % 2], value_stride(sort)), ARGUMENT(uint64_t, (sort)->count),     \
        ARGUMENT(uint32_t, (sort)->order), ARGUMENT(uint32_t, pass)

static Spans key_spans(const Sort *sort) {
    return spans_of(sort->count, sort->tile, (size_t)gears_opencl_device()->compute_units * SPANS_PER_UNIT);
}

static void sort_by_spans(Sort *sort, Method method) {
    choose_span_kernels(sort, method);
    const Spans spans = key_spans(sort);
    const gears_opencl_region table = gears_opencl_scratch(spans.count * sort->digits * sizeof(uint64_t));
    const FoldPlan fold_plan = fold_plan_for(method, ELEMENT_U64, "scan_spans");
    const gears_opencl_region partials = fold_plan_partials(&fold_plan, table);
    gears_opencl_copy(sort->values[0], sort->given_values);
    for (unsigned pass = 0; pass < sort->passes; pass++) {
        const gears_opencl_argument arguments[] = {PASS_ARGUMENTS(sort, pass),
                                                   ARGUMENT(uint64_t, spans.length), MEMORY(table)};
        const size_t argument_count = sizeof arguments / sizeof *arguments;
        program_launch(&sort->program, "count_spans", spans.count, arguments, argument_count);
        fold_plan_scan(&fold_plan, table, table, false, partials);
        program_launch(&sort->program, "move_spans", spans.count, arguments, argument_count);
    }
}

/* The size of a Progress and its statuses, in kernels/sort_chained.cl. */
static size_t progress_bytes(const Sort *sort, size_t tiles) {
    return 64 * sizeof(uint32_t) +
           (sort->passes * sizeof(uint64_t) + tiles * status_size(sort)) * sort->digits;
}

static void sort_chained(const Sort *sort) {
    const Spans spans = key_spans(sort);
    const size_t tiles = block_count(sort->count, sort->tile);
    const gears_opencl_region progress = gears_opencl_scratch(progress_bytes(sort, tiles));
    gears_opencl_clear(progress);
    gears_opencl_copy(sort->values[0], sort->given_values);
    LAUNCH(&sort->program, "count_all_digits", spans.count, ELEMENTS(sort->keys[0], sort->key_size),
           ARGUMENT(uint64_t, sort->count), ARGUMENT(uint64_t, spans.length), ARGUMENT(uint32_t, sort->order),
           MEMORY(progress));
    for (unsigned pass = 0; pass < sort->passes; pass++)
        LAUNCH(&sort->program, "move_chained", tiles, PASS_ARGUMENTS(sort, pass), MEMORY(progress));
}

/* A value's type may have less alignment than the word as which the kernels move it. */
static gears_opencl_region aligned(gears_opencl_region values, size_t value_size) {
    return values.offset % value_size ? gears_opencl_scratch(values.bytes) : values;
}

void device_form_sort(Element element, gears_opencl_region keys, gears_opencl_region values,
                      size_t value_size) {
    const size_t key_size = element_size(element);
    const Method method = device_method();
    if (method == METHOD_INVALID || keys.bytes / key_size < 2) return;

    const gears_opencl_region spare_keys = gears_opencl_scratch(keys.bytes);
    Sort sort = {.count = keys.bytes / key_size,
                 .key_size = key_size,
                 .value_size = value_size,
                 .order = element_is_floating(element) ? 2 : element_is_signed(element),
                 .keys = {keys, spare_keys},
                 .values = {value_size ? aligned(values, value_size) : keys,
                            value_size ? gears_opencl_scratch(values.bytes) : spare_keys},
                 .given_values = value_size ? values : keys};
    if (method == METHOD_CHAINED && try_chained(&sort))
        sort_chained(&sort);
    else
        sort_by_spans(&sort, method);
    gears_opencl_copy(sort.given_values, sort.values[0]);
}
