#include "device/cl/opencl.h"

#include "device/cl/problem.h"

#include <dlfcn.h>
#include <link.h>

#define LOADER "libOpenCL.so.1"

Opencl opencl;

/* A preloaded checker such as Oclgrind goes before the loader, as it would in a linked program. */
static void *find(void *loader, const char *name, const char **lacking) {
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address) address = dlsym(loader, name);
    if (!address && !*lacking) *lacking = name;
    return address;
}

static bool load(Problem *problem) {
    void *loader = dlopen(LOADER, RTLD_NOW | RTLD_LOCAL);
    if (!loader) return problem_set(problem, "OpenCL cannot be loaded (%s)", dlerror());
    const char *lacking = NULL;
#define OPENCL_FIND(result, name, ...)                                                                       \
    opencl.name = (result(*)(__VA_ARGS__))find(loader, "cl" #name, &lacking);
    OPENCL_FUNCTIONS(OPENCL_FIND)
    return !lacking || problem_set(problem, LOADER " lacks %s, so it is older than OpenCL 1.2", lacking);
}

/* The first object is the program. Gives 1 if it names a dynamic linker, and otherwise -1; either ends the
 * walk. */
static int has_interpreter(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_INTERP) return 1;
    return -1;
}

/* A static program's dlopen succeeds, and the driver then crashes. */
bool opencl_load(Problem *problem) {
    if (dl_iterate_phdr(has_interpreter, NULL) < 0)
        return problem_set(problem,
                           "a statically linked program cannot load OpenCL; link it without -static");
    static bool is_loaded;
    is_loaded = is_loaded || load(problem);
    return is_loaded ||
           problem_append(problem, "; on Debian or Ubuntu install ocl-icd-libopencl1, and either "
                                   "your GPU's OpenCL driver or pocl-opencl-icd to use the CPU");
}

/* By negated code. */
static const char *const error_names[] = {
    [0] = "CL_SUCCESS",
    [1] = "CL_DEVICE_NOT_FOUND",
    [2] = "CL_DEVICE_NOT_AVAILABLE",
    [3] = "CL_COMPILER_NOT_AVAILABLE",
    [4] = "CL_MEM_OBJECT_ALLOCATION_FAILURE",
    [5] = "CL_OUT_OF_RESOURCES",
    [6] = "CL_OUT_OF_HOST_MEMORY",
    [7] = "CL_PROFILING_INFO_NOT_AVAILABLE",
    [8] = "CL_MEM_COPY_OVERLAP",
    [9] = "CL_IMAGE_FORMAT_MISMATCH",
    [10] = "CL_IMAGE_FORMAT_NOT_SUPPORTED",
    [11] = "CL_BUILD_PROGRAM_FAILURE",
    [12] = "CL_MAP_FAILURE",
    [13] = "CL_MISALIGNED_SUB_BUFFER_OFFSET",
    [14] = "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
    [15] = "CL_COMPILE_PROGRAM_FAILURE",
    [16] = "CL_LINKER_NOT_AVAILABLE",
    [17] = "CL_LINK_PROGRAM_FAILURE",
    [18] = "CL_DEVICE_PARTITION_FAILED",
    [19] = "CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
    [30] = "CL_INVALID_VALUE",
    [31] = "CL_INVALID_DEVICE_TYPE",
    [32] = "CL_INVALID_PLATFORM",
    [33] = "CL_INVALID_DEVICE",
    [34] = "CL_INVALID_CONTEXT",
    [35] = "CL_INVALID_QUEUE_PROPERTIES",
    [36] = "CL_INVALID_COMMAND_QUEUE",
    [37] = "CL_INVALID_HOST_PTR",
    [38] = "CL_INVALID_MEM_OBJECT",
    [39] = "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
    [40] = "CL_INVALID_IMAGE_SIZE",
    [41] = "CL_INVALID_SAMPLER",
    [42] = "CL_INVALID_BINARY",
    [43] = "CL_INVALID_BUILD_OPTIONS",
    [44] = "CL_INVALID_PROGRAM",
    [45] = "CL_INVALID_PROGRAM_EXECUTABLE",
    [46] = "CL_INVALID_KERNEL_NAME",
    [47] = "CL_INVALID_KERNEL_DEFINITION",
    [48] = "CL_INVALID_KERNEL",
    [49] = "CL_INVALID_ARG_INDEX",
    [50] = "CL_INVALID_ARG_VALUE",
    [51] = "CL_INVALID_ARG_SIZE",
    [52] = "CL_INVALID_KERNEL_ARGS",
    [53] = "CL_INVALID_WORK_DIMENSION",
    [54] = "CL_INVALID_WORK_GROUP_SIZE",
    [55] = "CL_INVALID_WORK_ITEM_SIZE",
    [56] = "CL_INVALID_GLOBAL_OFFSET",
    [57] = "CL_INVALID_EVENT_WAIT_LIST",
    [58] = "CL_INVALID_EVENT",
    [59] = "CL_INVALID_OPERATION",
    [60] = "CL_INVALID_GL_OBJECT",
    [61] = "CL_INVALID_BUFFER_SIZE",
    [62] = "CL_INVALID_MIP_LEVEL",
    [63] = "CL_INVALID_GLOBAL_WORK_SIZE",
    [64] = "CL_INVALID_PROPERTY",
    [65] = "CL_INVALID_IMAGE_DESCRIPTOR",
    [66] = "CL_INVALID_COMPILER_OPTIONS",
    [67] = "CL_INVALID_LINKER_OPTIONS",
    [68] = "CL_INVALID_DEVICE_PARTITION_COUNT",
};

const char *opencl_error_name(cl_int code) {
    const cl_int count = sizeof error_names / sizeof *error_names;
    if (code == CL_PLATFORM_NOT_FOUND_KHR) return "CL_PLATFORM_NOT_FOUND_KHR";
    if (code <= 0 && code > -count && error_names[-code]) return error_names[-code];
    return "an error of the driver's own";
}
