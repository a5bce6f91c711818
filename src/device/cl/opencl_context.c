#include "device/cl/opencl_context.h"

#include "device/cl/signals.h"

static bool create(OpenclContext *cl, Problem *problem) {
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)cl->info->platform, 0};
    cl_int code = CL_SUCCESS;
    cl->handle = opencl.CreateContext(properties, 1, &cl->info->id, NULL, NULL, &code);
    if (!problem_check(problem, "clCreateContext", code)) return false;
    cl->blocking_queue = opencl.CreateCommandQueue(cl->handle, cl->info->id, 0, &code);
    return problem_check(problem, "clCreateCommandQueue", code);
}

bool opencl_context_open(OpenclContext *cl, Problem *problem) {
    if (cl->handle) return true;
    const bool is_open = create(cl, problem);
    signals_restore();
    if (is_open) return true;
    if (cl->handle) opencl.ReleaseContext(cl->handle);
    cl->handle = NULL;
    return problem_prepend(problem, "cannot open %s: ", cl->info->name);
}

/* A driver that still has work when the process exits may crash. If the wait fails, it has dropped the work.
 */
void opencl_context_close(OpenclContext *cl) {
    (void)opencl.Finish(cl->blocking_queue);
    opencl.ReleaseCommandQueue(cl->blocking_queue);
    opencl.ReleaseContext(cl->handle);
}
