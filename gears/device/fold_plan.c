#include "gears/device/fold_plan.h"

#include "gears/cpu/fold.h"
#include "gears/device/forms.h"

extern const char kernel_source_spans[];

/* Many spans keep floating sums accurate, and even out the load of a CPU's threads. */
enum { SERIAL_SPANS = 256 };

/* The kernel lists its folds in the order of GEARS_REDUCE_*, and then the signed min and max. */
static unsigned fold_for(gears_mode operation, Element element) {
    return operation - GEARS_REDUCE_ADD +
           (element_is_signed(element) && operation >= GEARS_REDUCE_MIN ? 2 : 0);
}

static const char *type_of(Element element) {
    if (element_is_floating(element)) return element == ELEMENT_F32 ? "float" : "double";
    return unsigned_type(element_size(element));
}

static FoldPlan fold_plan_of(Element element, size_t group, size_t items) {
    const size_t spans = (size_t)gears_opencl_device()->compute_units * SPANS_PER_UNIT;
    FoldPlan plan = {.program = program_of(kernel_source_spans, group),
                     .element = element,
                     .tile = group * items,
                     .wanted_spans = group == 1 && spans < SERIAL_SPANS ? SERIAL_SPANS : spans};
    program_add_options(&plan.program, "-DNUMBER=%s -DIS_FLOATING=%d -DIS_DOUBLE=%d -DITEMS=%zu ",
                        type_of(element), element_is_floating(element), element == ELEMENT_F64, items);
    return plan;
}

FoldPlan fold_plan_for(Method method, Element element, const char *kernel) {
    const size_t size = element_size(element), items = size == 4 ? 15 : 7;
    for (size_t group = USUAL_GROUP; method != METHOD_SERIAL && group >= SMALLEST_GROUP; group /= 2) {
        const FoldPlan plan = fold_plan_of(element, group, items);
        if (program_can_run(&plan.program, (plan.tile + group) * size, "fold_spans", kernel)) return plan;
    }
    return fold_plan_of(element, 1, SERIAL_TILE);
}

static Spans spans_for(const FoldPlan *plan, gears_opencl_region from) {
    return spans_of(from.bytes / element_size(plan->element), plan->tile, plan->wanted_spans);
}

/* Writes one element of `to` for each span. The spans may stop short of the end of `from`. */
static void fold_spans(const FoldPlan *plan, gears_mode operation, gears_opencl_region from, Spans spans,
                       gears_opencl_region to) {
    const size_t size = element_size(plan->element);
    uint64_t identity;
    fold(plan->element, operation, NULL, 0, &identity);
    LAUNCH(&plan->program, "fold_spans", spans.count, ELEMENTS(from, size), ELEMENTS(to, size),
           ARGUMENT(uint64_t, from.bytes / size), ARGUMENT(uint64_t, spans.length),
           ARGUMENT(uint32_t, fold_for(operation, plan->element)), {&identity, size});
}

gears_opencl_region fold_plan_partials(const FoldPlan *plan, gears_opencl_region from) {
    return gears_opencl_scratch(spans_for(plan, from).count * element_size(plan->element));
}

void fold_plan_scan(const FoldPlan *plan, gears_opencl_region from, gears_opencl_region to, bool is_inclusive,
                    gears_opencl_region partials) {
    const Spans spans = spans_for(plan, from), earlier = {.count = spans.count - 1, .length = spans.length};
    if (earlier.count) fold_spans(plan, GEARS_REDUCE_ADD, from, earlier, partials);
    LAUNCH(&plan->program, "scan_spans", spans.count, SCAN_ARGUMENTS(from, to, element_size(plan->element)),
           ARGUMENT(uint64_t, spans.length), ARGUMENT(uint32_t, is_inclusive), MEMORY(partials));
}

/* Each span is folded, and then one work-group folds the results. */
void device_form_reduce(Element element, gears_opencl_region from, gears_opencl_region result,
                        gears_mode operation) {
    const Method method = device_method();
    if (method == METHOD_INVALID) return;
    const FoldPlan plan = fold_plan_for(method, element, "fold_spans");
    Spans spans = spans_for(&plan, from);
    if (spans.count > 1) {
        const gears_opencl_region partials = fold_plan_partials(&plan, from);
        fold_spans(&plan, operation, from, spans, partials);
        from = partials;
        spans = (Spans){.count = 1, .length = spans.count};
    }
    fold_spans(&plan, operation, from, spans, result);
}
