/* Reduce: each span is folded, and then one work-group folds the results. */
#include "gears/device/fold_plan.h"
#include "gears/device/forms.h"

static Fold fold_for(gears_mode operation, Element element) {
    const bool is_signed = element_is_signed(element);
    switch (operation) {
    case GEARS_REDUCE_MULTIPLY: return FOLD_MULTIPLY;
    case GEARS_REDUCE_AND: return FOLD_AND;
    case GEARS_REDUCE_OR: return FOLD_OR;
    case GEARS_REDUCE_XOR: return FOLD_XOR;
    case GEARS_REDUCE_MIN: return is_signed ? FOLD_SIGNED_MIN : FOLD_MIN;
    case GEARS_REDUCE_MAX: return is_signed ? FOLD_SIGNED_MAX : FOLD_MAX;
    default: return FOLD_ADD;
    }
}

void device_form_reduce(Element element, gears_opencl_region from, gears_opencl_region result,
                        gears_mode operation) {
    const Method method = device_method();
    if (method == METHOD_INVALID) return;
    const FoldPlan plan = fold_plan_for(method, element, "fold_spans");
    const Fold fold = fold_for(operation, element);
    Spans spans = fold_plan_spans(&plan, from);
    if (spans.count > 1) {
        const gears_opencl_region partials = fold_plan_partials(&plan, from);
        fold_plan_fold(&plan, fold, from, spans, partials);
        from = partials;
        spans = (Spans){.count = 1, .length = spans.count};
    }
    fold_plan_fold(&plan, fold, from, spans, result);
}
