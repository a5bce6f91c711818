#include "gears/device/folder.h"

extern const char kernel_source_spans[];

/* Many spans keep floating sums accurate, and even out the load of a CPU's threads. */
enum { SERIAL_TILE = 4096, SERIAL_SPANS = 256, SPANS_PER_UNIT = 8 };

static const char *type_of(Element element) {
    if (element_is_floating(element)) return element == ELEMENT_F32 ? "float" : "double";
    return unsigned_type(element_size(element));
}

static Folder folder_of(Element element, size_t group, size_t items) {
    const size_t spans = (size_t)gears_opencl_device()->compute_units * SPANS_PER_UNIT;
    Folder folder = {.program = program_of(kernel_source_spans, group),
                     .element_size = element_size(element),
                     .tile = group * items,
                     .wanted_spans = group == 1 && spans < SERIAL_SPANS ? SERIAL_SPANS : spans};
    program_define_type(&folder.program, "NUMBER", type_of(element));
    program_define(&folder.program, "IS_FLOATING", element_is_floating(element));
    program_define(&folder.program, "IS_DOUBLE", element == ELEMENT_F64);
    program_define(&folder.program, "ITEMS", items);
    return folder;
}

Folder folder_for(Method method, Element element, const char *kernel) {
    const size_t size = element_size(element), items = size == 4 ? 15 : 7;
    for (size_t group = USUAL_GROUP; method != METHOD_SERIAL && group >= SMALLEST_GROUP; group /= 2) {
        const Folder folder = folder_of(element, group, items);
        if (program_has_room(&folder.program, (folder.tile + group) * size) &&
            program_can_run(&folder.program, "fold_spans") && program_can_run(&folder.program, kernel))
            return folder;
    }
    return folder_of(element, 1, SERIAL_TILE);
}

Spans folder_spans(const Folder *folder, gears_opencl_region from) {
    return spans_of(from.bytes / folder->element_size, folder->tile, folder->wanted_spans);
}

void folder_fold(const Folder *folder, Fold fold, gears_opencl_region from, Spans spans,
                 gears_opencl_region to) {
    const size_t size = folder->element_size;
    LAUNCH(&folder->program, "fold_spans", spans.count, ELEMENTS(from, size), ELEMENTS(to, size),
           ARGUMENT(uint64_t, from.bytes / size), ARGUMENT(uint64_t, spans.length), ARGUMENT(uint32_t, fold));
}

gears_opencl_region folder_partials(const Folder *folder, gears_opencl_region from) {
    return gears_opencl_scratch(folder_spans(folder, from).count * folder->element_size);
}

void folder_scan(const Folder *folder, gears_opencl_region from, gears_opencl_region to, bool is_inclusive,
                 gears_opencl_region partials) {
    const Spans spans = folder_spans(folder, from),
                earlier = {.count = spans.count - 1, .length = spans.length};
    if (earlier.count) folder_fold(folder, FOLD_ADD, from, earlier, partials);
    LAUNCH(&folder->program, "scan_spans", spans.count, SCAN_ARGUMENTS(from, to, folder->element_size),
           ARGUMENT(uint64_t, spans.length), ARGUMENT(uint32_t, is_inclusive), MEMORY(partials));
}
