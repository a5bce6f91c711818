#include "device/cl/programs.h"

#include "base/memory.h"
#include "base/text.h"
#include "context/gears_context.h"
#include "device/cl/binary_cache.h"
#include "device/cl/process.h"
#include "device/cl/signals.h"

#include <ctype.h>
#include <string.h>

typedef struct Program {
    struct Program *next;
    const char *source;
    char *options;
    char *refusal; /* what the compiler said, kept so that each further task fails without a build */
    cl_program handle;
    Kernel *kernels;
} Program;

static void free_kernel(Kernel *kernel) {
    if (kernel->handle) opencl.ReleaseKernel(kernel->handle);
    memory_free(kernel->name);
    memory_free(kernel);
}

static void free_program(Program *program) {
    for (Kernel *kernel; (kernel = program->kernels); free_kernel(kernel)) program->kernels = kernel->next;
    if (program->handle) opencl.ReleaseProgram(program->handle);
    memory_free(program->options);
    memory_free(program->refusal);
    memory_free(program);
}

/* Without the log, the problem still names the failed call. */
static void append_log(const OpenclContext *cl, cl_program handle, Problem *problem) {
    size_t size = 0;
    if (opencl.GetProgramBuildInfo(handle, cl->info->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size)) return;
    char *log = memory_new(size + 1);
    if (!opencl.GetProgramBuildInfo(handle, cl->info->id, CL_PROGRAM_BUILD_LOG, size, log, NULL)) {
        size_t length = strlen(log);
        while (length && isspace((unsigned char)log[length - 1])) log[--length] = '\0';
        if (length) problem_append(problem, "\n%s", log);
    }
    memory_free(log);
}

static bool load_or_compile(const OpenclContext *cl, Program *program, const char *options,
                            Problem *problem) {
    program->handle = binary_cache_load(cl, program->source, options);
    if (program->handle) return true;
    cl_int code = CL_SUCCESS;
    program->handle = opencl.CreateProgramWithSource(cl->handle, 1, &program->source, NULL, &code);
    if (!problem_check(problem, "clCreateProgramWithSource", code)) return false;
    if (!OPENCL_TRY(problem, BuildProgram, program->handle, 1, &cl->info->id, options, NULL, NULL)) {
        append_log(cl, program->handle, problem);
        return problem_prepend(problem, "its kernel does not build: ");
    }
    binary_cache_store(cl, program->source, options, program->handle);
    return true;
}

bool programs_refused(const Problem *problem) {
    return problem->code == CL_BUILD_PROGRAM_FAILURE || problem->code == CL_INVALID_BUILD_OPTIONS ||
           problem->code == CL_INVALID_KERNEL_NAME;
}

/* Whether the program is worth keeping: it was built, or it never will be. */
static bool build(const OpenclContext *cl, Program *program, Problem *problem) {
    const bool divides_exactly = cl->info->abilities & GEARS_KERNEL_FLOAT_DIVIDE;
    Text options = {0};
    /* Without -w, some drivers print a count of warnings on the program's stderr. */
    text_add(&options, "%s-w%s %s", strstr(program->options, "-cl-std=") ? "" : "-cl-std=CL1.2 ",
             divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "", program->options);
    signals_restore();
    bool is_built = load_or_compile(cl, program, options.letters, problem);
    signals_restore();
    process_guard_exit();
    memory_free(options.letters);
    if (!is_built && programs_refused(problem)) program->refusal = memory_copy_text(problem->text);
    return is_built || program->refusal;
}

static Program *find_program(OpenclContext *cl, const char *source, const char *options, Problem *problem) {
    Program **bucket = &cl->programs[(uintptr_t)source % PROGRAM_BUCKETS];
    for (Program *each = *bucket; each; each = each->next)
        if (each->source == source && strcmp(each->options, options) == 0) return each;
    Program *program = memory_new(sizeof *program);
    *program = (Program){.next = *bucket, .source = source, .options = memory_copy_text(options)};
    if (build(cl, program, problem)) return *bucket = program;
    free_program(program);
    return NULL;
}

static bool create_kernel(const OpenclContext *cl, cl_program handle, Kernel *kernel, Problem *problem) {
    cl_int code = CL_SUCCESS;
    kernel->handle = opencl.CreateKernel(handle, kernel->name, &code);
    if (!problem_check(problem, "clCreateKernel", code))
        return code == CL_INVALID_KERNEL_NAME &&
               problem_prepend(problem, "its source has no kernel named %s: ", kernel->name);
    return OPENCL_TRY(problem, GetKernelWorkGroupInfo, kernel->handle, cl->info->id,
                      CL_KERNEL_WORK_GROUP_SIZE, sizeof kernel->most_group, &kernel->most_group, NULL) &&
           OPENCL_TRY(problem, GetKernelInfo, kernel->handle, CL_KERNEL_NUM_ARGS,
                      sizeof kernel->argument_count, &kernel->argument_count, NULL);
}

static Kernel *find_kernel(const OpenclContext *cl, Program *program, const char *name, Problem *problem) {
    for (Kernel *each = program->kernels; each; each = each->next)
        if (strcmp(each->name, name) == 0) return each;
    Kernel *kernel = memory_new(sizeof *kernel);
    *kernel = (Kernel){.next = program->kernels, .name = memory_copy_text(name)};
    if (create_kernel(cl, program->handle, kernel, problem)) return program->kernels = kernel;
    free_kernel(kernel);
    return NULL;
}

Kernel *programs_get(OpenclContext *cl, gears_opencl_kernel wanted, Problem *problem) {
    Program *program = find_program(cl, wanted.source, wanted.options ? wanted.options : "", problem);
    if (!program) return NULL;
    if (!program->refusal) return find_kernel(cl, program, wanted.name, problem);
    problem_set(problem, "%s", program->refusal);
    problem->code = CL_BUILD_PROGRAM_FAILURE;
    return NULL;
}

void programs_free(OpenclContext *cl) {
    for (int i = 0; i < PROGRAM_BUCKETS; i++)
        for (Program *program; (program = cl->programs[i]); free_program(program))
            cl->programs[i] = program->next;
}
