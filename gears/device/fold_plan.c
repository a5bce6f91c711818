#include "gears/device/fold_plan.h"

extern const char kernel_source_spans[];

/* Many spans keep floating sums accurate, and even out the load of a CPU's threads. */
enum { SERIAL_TILE = 4096, SERIAL_SPANS = 256, SPANS_PER_UNIT = 8 };

static const char *type_of(Element element) {
    if (element_is_floating(element)) return element == ELEMENT_F32 ? "float" : "double";
    return unsigned_type(element_size(element));
}

static FoldPlan fold_plan_of(Element element, size_t group, size_t items) {
    const size_t spans = (size_t)gears_opencl_device()->compute_units * SPANS_PER_UNIT;
    FoldPlan plan = {.program = program_of(kernel_source_spans, group),
                     .element_size = element_size(element),
                     .tile = group * items,
                     .wanted_spans = group == 1 && spans < SERIAL_SPANS ? SERIAL_SPANS : spans};
    program_define_type(&plan.program, "NUMBER", type_of(element));
    program_define(&plan.program, "IS_FLOATING", element_is_floating(element));
    program_define(&plan.program, "IS_DOUBLE", element == ELEMENT_F64);
    program_define(&plan.program, "ITEMS", items);
    return plan;
}

FoldPlan fold_plan_for(Method method, Element element, const char *kernel) {
    const size_t size = element_size(element), items = size == 4 ? 15 : 7;
    for (size_t group = USUAL_GROUP; method != METHOD_SERIAL && group >= SMALLEST_GROUP; group /= 2) {
        const FoldPlan plan = fold_plan_of(element, group, items);
        if (program_has_room(&plan.program, (plan.tile + group) * size) &&
            program_can_run(&plan.program, "fold_spans") && program_can_run(&plan.program, kernel))
            return plan;
    }
    return fold_plan_of(element, 1, SERIAL_TILE);
}

Spans fold_plan_spans(const FoldPlan *plan, gears_opencl_region from) {
    return spans_of(from.bytes / plan->element_size, plan->tile, plan->wanted_spans);
}

void fold_plan_fold(const FoldPlan *plan, Fold fold, gears_opencl_region from, Spans spans,
                    gears_opencl_region to) {
    const size_t size = plan->element_size;
    LAUNCH(&plan->program, "fold_spans", spans.count, ELEMENTS(from, size), ELEMENTS(to, size),
           ARGUMENT(uint64_t, from.bytes / size), ARGUMENT(uint64_t, spans.length), ARGUMENT(uint32_t, fold));
}

gears_opencl_region fold_plan_partials(const FoldPlan *plan, gears_opencl_region from) {
    return gears_opencl_scratch(fold_plan_spans(plan, from).count * plan->element_size);
}

void fold_plan_scan(const FoldPlan *plan, gears_opencl_region from, gears_opencl_region to, bool is_inclusive,
                    gears_opencl_region partials) {
    const Spans spans = fold_plan_spans(plan, from),
                earlier = {.count = spans.count - 1, .length = spans.length};
    if (earlier.count) fold_plan_fold(plan, FOLD_ADD, from, earlier, partials);
    LAUNCH(&plan->program, "scan_spans", spans.count, SCAN_ARGUMENTS(from, to, plan->element_size),
           ARGUMENT(uint64_t, spans.length), ARGUMENT(uint32_t, is_inclusive), MEMORY(partials));
}
