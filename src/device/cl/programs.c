#include "device/cl/programs.h"

#include "context/gears_context.h"
#include "device/cl/binary_cache.h"
#include "device/cl/process.h"
#include "device/cl/signals.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct NamedKernel {
    struct NamedKernel *next;
    Kernel kernel;
    char name[];
} NamedKernel;

typedef struct Program {
    struct Program *next;
    const char *source;
    char *refusal; /* what the compiler said, kept so that each further task fails without a build */
    cl_program handle;
    NamedKernel *kernels;
    char options[];
} Program;

static void free_kernel(NamedKernel *named) {
    if (named->kernel.handle) opencl.ReleaseKernel(named->kernel.handle);
    free(named);
}

static void free_program(Program *program) {
    for (NamedKernel *named; (named = program->kernels); free_kernel(named)) program->kernels = named->next;
    if (program->handle) opencl.ReleaseProgram(program->handle);
    free(program->refusal);
    free(program);
}

/* Without the log, the problem still names the failed call. */
static void append_log(const OpenclContext *cl, cl_program handle, Problem *problem) {
    size_t size = 0;
    if (opencl.GetProgramBuildInfo(handle, cl->info->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size)) return;
    char *log = calloc(size + 1, 1);
    if (log && !opencl.GetProgramBuildInfo(handle, cl->info->id, CL_PROGRAM_BUILD_LOG, size, log, NULL)) {
        size_t length = strlen(log);
        while (length && isspace((unsigned char)log[length - 1])) log[--length] = '\0';
        if (length) problem_append(problem, "\n%s", log);
    }
    free(log);
}

static bool compile(const OpenclContext *cl, Program *program, const char *options, Problem *problem) {
    cl_int code = CL_SUCCESS;
    program->handle = opencl.CreateProgramWithSource(cl->handle, 1, &program->source, NULL, &code);
    if (!problem_check(problem, "clCreateProgramWithSource", code)) return false;
    if (OPENCL_TRY(problem, BuildProgram, program->handle, 1, &cl->info->id, options, NULL, NULL))
        return true;
    append_log(cl, program->handle, problem);
    return problem_prepend(problem, "its kernel does not build: ");
}

/* Nothing that goes wrong with the cache is a problem: the source is still there. */
static bool load_binary(const OpenclContext *cl, Program *program, const CacheKey *key) {
    size_t bytes = 0;
    unsigned char *binary = binary_cache_load(key, &bytes);
    if (!binary) return false;
    cl_int code = CL_SUCCESS;
    cl_program handle = opencl.CreateProgramWithBinary(cl->handle, 1, &cl->info->id, &bytes,
                                                       &(const unsigned char *){binary}, NULL, &code);
    free(binary);
    if (code != CL_SUCCESS) return false;
    if (opencl.BuildProgram(handle, 1, &cl->info->id, key->options, NULL, NULL) == CL_SUCCESS)
        program->handle = handle;
    else
        opencl.ReleaseProgram(handle);
    return program->handle != NULL;
}

static void store_binary(cl_program handle, const CacheKey *key) {
    size_t bytes = 0;
    if (!binary_cache_is_writable() ||
        opencl.GetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL) != CL_SUCCESS ||
        !bytes)
        return;
    unsigned char *binary = malloc(bytes);
    if (binary && opencl.GetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL) ==
                      CL_SUCCESS)
        binary_cache_store(key, binary, bytes);
    free(binary);
}

/* The key would not show that an included file has changed. */
static bool includes_a_file(const char *source) {
    while ((source = strchr(source, '#'))) {
        source += 1 + strspn(source + 1, " \t");
        if (strncmp(source, "include", strlen("include")) == 0) return true;
    }
    return false;
}

static bool load_or_compile(const Programs *programs, Program *program, const char *options,
                            Problem *problem) {
    const OpenclContext *cl = programs->cl;
    const CacheKey key = {cl->info, options, program->source};
    const bool caches = programs->uses_cache && !includes_a_file(program->source);
    if (caches && load_binary(cl, program, &key)) return true;
    if (!compile(cl, program, options, problem)) return false;
    if (caches) store_binary(program->handle, &key);
    return true;
}

/* Without -w, some drivers print a count of warnings on the program's stderr. */
static char *full_options(const DeviceInfo *info, const char *own) {
    char *options = NULL;
    bool divides_exactly = info->abilities & GEARS_KERNEL_FLOAT_DIVIDE;
    int length = asprintf(&options, "%s-w%s %s", strstr(own, "-cl-std=") ? "" : "-cl-std=CL1.2 ",
                          divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "", own);
    return length < 0 ? NULL : options;
}

bool programs_refused(const Problem *problem) {
    return problem->code == CL_BUILD_PROGRAM_FAILURE || problem->code == CL_INVALID_BUILD_OPTIONS ||
           problem->code == CL_INVALID_KERNEL_NAME;
}

/* Whether the program is worth keeping: it was built, or it never will be. */
static bool build(const Programs *programs, Program *program, Problem *problem) {
    char *options = full_options(programs->cl->info, program->options);
    if (!options) return problem_no_memory(problem);
    signals_restore();
    bool is_built = load_or_compile(programs, program, options, problem);
    signals_restore();
    process_guard_exit();
    free(options);
    if (!is_built && programs_refused(problem)) program->refusal = strdup(problem->text);
    return is_built || program->refusal;
}

/* A zeroed record that ends with a copy of `text`, at `offset`. */
static void *record_with_text(size_t offset, const char *text, Problem *problem) {
    size_t size = strlen(text) + 1;
    char *record = calloc(1, offset + size);
    if (record)
        memcpy(record + offset, text, size);
    else
        problem_no_memory(problem);
    return record;
}

static Program *find_program(Programs *programs, const KernelSource *source, Problem *problem) {
    Program **bucket = &programs->buckets[(uintptr_t)source->source % PROGRAM_BUCKETS];
    for (Program *each = *bucket; each; each = each->next)
        if (each->source == source->source && strcmp(each->options, source->options) == 0) return each;
    Program *program = record_with_text(offsetof(Program, options), source->options, problem);
    if (!program) return NULL;
    program->next = *bucket;
    program->source = source->source;
    if (build(programs, program, problem)) return *bucket = program;
    free_program(program);
    return NULL;
}

static bool create_kernel(const OpenclContext *cl, cl_program handle, NamedKernel *named, Problem *problem) {
    Kernel *kernel = &named->kernel;
    cl_int code = CL_SUCCESS;
    kernel->handle = opencl.CreateKernel(handle, named->name, &code);
    if (!problem_check(problem, "clCreateKernel", code))
        return code == CL_INVALID_KERNEL_NAME &&
               problem_prepend(problem, "its source has no kernel named %s: ", named->name);
    return OPENCL_TRY(problem, GetKernelWorkGroupInfo, kernel->handle, cl->info->id,
                      CL_KERNEL_WORK_GROUP_SIZE, sizeof kernel->most_group, &kernel->most_group, NULL) &&
           OPENCL_TRY(problem, GetKernelInfo, kernel->handle, CL_KERNEL_NUM_ARGS,
                      sizeof kernel->argument_count, &kernel->argument_count, NULL);
}

static Kernel *find_kernel(const OpenclContext *cl, Program *program, const char *name, Problem *problem) {
    for (NamedKernel *each = program->kernels; each; each = each->next)
        if (strcmp(each->name, name) == 0) return &each->kernel;
    NamedKernel *named = record_with_text(offsetof(NamedKernel, name), name, problem);
    if (!named) return NULL;
    if (!create_kernel(cl, program->handle, named, problem)) {
        free_kernel(named);
        return NULL;
    }
    named->next = program->kernels;
    program->kernels = named;
    return &named->kernel;
}

Kernel *programs_get(Programs *programs, const KernelSource *source, Problem *problem) {
    Program *program = find_program(programs, source, problem);
    if (!program) return NULL;
    if (!program->refusal) return find_kernel(programs->cl, program, source->name, problem);
    problem_set(problem, "%s", program->refusal);
    problem->code = CL_BUILD_PROGRAM_FAILURE;
    return NULL;
}

void programs_free(Programs *programs) {
    for (int i = 0; i < PROGRAM_BUCKETS; i++) {
        for (Program *program; (program = programs->buckets[i]);) {
            programs->buckets[i] = program->next;
            free_program(program);
        }
    }
}
