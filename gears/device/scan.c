/* Scan: in one pass where tiles can be chained, and otherwise in two. Floating elements always take two,
 * because the order in which a chain adds depends on timing. */
#include "gears/device/fold_plan.h"
#include "gears/device/forms.h"

extern const char kernel_source_scan_chained[];

enum { VECTOR_BYTES = 16, ROWS = 12, STATUS_BYTES = 8 };

static void tune_for_nvidia(KernelProgram *program, size_t size) {
    const gears_opencl_facts *device = gears_opencl_device();
    /* The speed depends on how many tiles a compute unit holds at once. */
    program_add_options(program, "-DWITH_PTX=1 -cl-nv-maxrregcount=%d ", size == 4 ? 64 : 80);
    /* Only these generations have a cache with room for several tiles a compute unit. */
    if (device->nvidia_capability == 80 || device->nvidia_capability >= 89)
        program_add_options(program, "-DAHEAD=%u ", device->compute_units);
}

static bool scan_chained(size_t size, gears_opencl_region from, gears_opencl_region to, bool is_inclusive) {
    KernelProgram program = program_of(kernel_source_scan_chained, USUAL_GROUP);
    program_add_options(&program, "-DNUMBER=%s -DROWS=%d ", unsigned_type(size), ROWS);
    if (device_takes_ptx()) tune_for_nvidia(&program, size);
    if (!device_method_is_forced() && !program_can_run(&program, 0, "scan_chained", NULL)) return false;

    /* The first tile starts at an aligned address, which may be before `to`. */
    const size_t tiles = block_count(to.bytes + VECTOR_BYTES - size, program.group * ROWS * VECTOR_BYTES);
    const gears_opencl_region progress = gears_opencl_scratch((1 + tiles * (size / 4)) * STATUS_BYTES);
    gears_opencl_clear(progress);
    LAUNCH(&program, "scan_chained", tiles, SCAN_ARGUMENTS(from, to, size), ARGUMENT(uint32_t, is_inclusive),
           MEMORY(progress));
    return true;
}

void device_form_scan(Element element, gears_opencl_region from, gears_opencl_region to, bool is_inclusive) {
    const Method method = device_method();
    if (method == METHOD_INVALID || to.bytes == 0) return;
    if (method == METHOD_CHAINED && !element_is_floating(element) &&
        scan_chained(element_size(element), from, to, is_inclusive))
        return;
    const FoldPlan plan = fold_plan_for(method, element, "scan_spans");
    fold_plan_scan(&plan, from, to, is_inclusive, fold_plan_partials(&plan, from));
}
