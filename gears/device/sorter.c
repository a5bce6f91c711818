#include "gears/device/sorter.h"

extern const char kernel_source_sort_chained[], kernel_source_sort_groups[], kernel_source_sort_serial[];

enum { SERIAL_TILE = 4096, BATCH_BYTES = 128, TEAM = 32, PORTABLE_BYTES_AN_ITEM = 32 };

/* A 32-bit note has 30 bits for a count, which includes what fills up the last tile. */
static const size_t MOST_FOR_SHORT_NOTES = (1 << 30) - (1 << 16);

static size_t widest(const Sortable *sortable) {
    return sortable->value_size > sortable->key_size ? sortable->value_size : sortable->key_size;
}

/* A work-group needs a work-item for each digit, unless it is one work-item. */
static Sorter sorter_of(Method method, const char *source, const Sortable *sortable, size_t group,
                        size_t items) {
    const unsigned digit_bits = group == 1 || group >= 256 ? 8 : 4;
    Sorter sorter = {.method = method,
                     .program = program_of(source, group),
                     .tile = group * items,
                     .digits = (size_t)1 << digit_bits,
                     .passes = 8 * (unsigned)sortable->key_size / digit_bits};
    program_define_type(&sorter.program, "KEY", unsigned_type(sortable->key_size));
    program_define_type(&sorter.program, "VALUE", unsigned_type(sortable->value_size));
    program_define(&sorter.program, "HAS_VALUES", sortable->value_size != 0);
    program_define(&sorter.program, "DIGIT_BITS", digit_bits);
    program_define(&sorter.program, "ITEMS", items);
    return sorter;
}

/* The keys that a work-item holds, as timed on an H200. */
static size_t items_with_ptx(const Sortable *sortable) {
    if (widest(sortable) == 8) return 18;
    return sortable->value_size ? 32 : 36;
}

static size_t portable_items(const Sortable *sortable) { return PORTABLE_BYTES_AN_ITEM / widest(sortable); }

static Sorter chained_sorter(const Sortable *sortable) {
    const size_t items = device_takes_ptx() ? items_with_ptx(sortable) : portable_items(sortable);
    Sorter sorter = sorter_of(METHOD_CHAINED, kernel_source_sort_chained, sortable, USUAL_GROUP, items);
    sorter.note_size = sortable->count <= MOST_FOR_SHORT_NOTES ? 4 : 8;
    program_define(&sorter.program, "STATUS_BITS", 8 * sorter.note_size);
    program_define(&sorter.program, "LOOKS", 4);
    if (device_takes_ptx()) {
        program_define(&sorter.program, "WITH_PTX", 1);
        program_define(&sorter.program, "ORDER", sortable->order);
    }
    return sorter;
}

/* A GPU has too little private memory to gather keys in. */
static Sorter serial_sorter(const Sortable *sortable) {
    Sorter sorter = sorter_of(METHOD_SERIAL, kernel_source_sort_serial, sortable, 1, SERIAL_TILE);
    program_define(&sorter.program, "BATCH",
                   gears_opencl_device()->is_gpu ? 1 : BATCH_BYTES / widest(sortable));
    return sorter;
}

/* The size of a Room, in kernels/parts/sort_tile.cl. */
static size_t room_bytes(const Sorter *sorter, const Sortable *sortable) {
    const size_t group = sorter->program.group;
    return sorter->tile * widest(sortable) + (sorter->digits + group) * sizeof(uint64_t) +
           2 * (group / TEAM) * sorter->digits * sizeof(uint32_t);
}

static bool can_run(const Sorter *sorter, const char *counter, const char *mover) {
    return program_can_run(&sorter->program, counter) && program_can_run(&sorter->program, mover);
}

Sorter sorter_for(Method method, const Sortable *sortable) {
    if (method == METHOD_CHAINED) {
        const Sorter sorter = chained_sorter(sortable);
        if (device_method_is_forced() || can_run(&sorter, "count_all_digits", "move_chained")) return sorter;
    }
    for (size_t group = USUAL_GROUP; method != METHOD_SERIAL && group >= SMALLEST_GROUP; group /= 2) {
        const Sorter sorter =
            sorter_of(METHOD_GROUPS, kernel_source_sort_groups, sortable, group, portable_items(sortable));
        if (program_has_room(&sorter.program, room_bytes(&sorter, sortable)) &&
            can_run(&sorter, "count_spans", "move_spans"))
            return sorter;
    }
    return serial_sorter(sortable);
}
