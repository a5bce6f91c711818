#include "device/cl/discovery.h"

#include "base/memory.h"
#include "context/gears_context.h"
#include "device/cl/signals.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PLATFORMS = 64, MOST_DEVICES_PER_PLATFORM = 256, MOST_DIMENSIONS = 16 };

/* Some drivers pad their names with spaces. */
static void copy_trimmed(char *copy, size_t size, const char *text) {
    while (isspace((unsigned char)*text)) text++;
    size_t length = strnlen(text, size - 1);
    while (length && isspace((unsigned char)text[length - 1])) length--;
    memcpy(copy, text, length);
    copy[length] = '\0';
}

/* Only the first flaw is reported. */
static void require(DeviceInfo *info, bool is_met, const char *flaw) {
    if (!is_met && !*info->flaw)
        (void)snprintf(info->flaw, sizeof info->flaw, "%.*s", (int)sizeof info->flaw - 1, flaw);
}

/* A query that fails is a flaw. The device stays in the list, so that the others keep their numbers. */
static bool ask(DeviceInfo *info, cl_uint question, OPENCL_ANSWER) {
    Problem problem;
    const bool is_answered =
        question == CL_PLATFORM_NAME
            ? OPENCL_TRY(&problem, GetPlatformInfo, info->platform, question, size, answer, answer_size)
            : OPENCL_TRY(&problem, GetDeviceInfo, info->id, question, size, answer, answer_size);
    require(info, is_answered, problem.text);
    return is_answered;
}

/* A narrower answer fills the low bytes. */
static cl_ulong ask_number(DeviceInfo *info, cl_uint question) {
    cl_ulong number = 0;
    ask(info, question, sizeof number, &number, NULL);
    return number;
}

/* A text has no limit on its length, and a driver refuses to give part of one. */
static void ask_text(DeviceInfo *info, cl_uint question, char *copy, size_t room) {
    size_t size = 0;
    if (!ask(info, question, 0, NULL, &size)) return;
    char *text = memory_new(size + 1);
    if (ask(info, question, size, text, NULL)) copy_trimmed(copy, room, text);
    memory_free(text);
}

static void ask_names(DeviceInfo *info) {
    ask_text(info, CL_PLATFORM_NAME, info->platform_name, sizeof info->platform_name);
    ask_text(info, CL_DEVICE_NAME, info->name, sizeof info->name);
    ask_text(info, CL_DEVICE_VENDOR, info->vendor, sizeof info->vendor);
    ask_text(info, CL_DEVICE_VERSION, info->version, sizeof info->version);
    ask_text(info, CL_DRIVER_VERSION, info->driver_version, sizeof info->driver_version);
    ask_text(info, CL_DEVICE_EXTENSIONS, info->extensions, sizeof info->extensions);
}

static void ask_sizes(DeviceInfo *info) {
    const cl_ulong type = ask_number(info, CL_DEVICE_TYPE);
    info->is_gpu = type & CL_DEVICE_TYPE_GPU;
    info->is_cpu = type & CL_DEVICE_TYPE_CPU;
    info->shares_host_memory = ask_number(info, CL_DEVICE_HOST_UNIFIED_MEMORY);
    info->compute_units = (cl_uint)ask_number(info, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->memory = ask_number(info, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->largest_buffer = ask_number(info, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->local_bytes = ask_number(info, CL_DEVICE_LOCAL_MEM_SIZE);
    info->most_group = ask_number(info, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    size_t most_local[MOST_DIMENSIONS] = {1, 1, 1};
    ask(info, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most_local, most_local, NULL);
    memcpy(info->most_local, most_local, sizeof info->most_local);
}

/* The form is "OpenCL C major.minor vendor's text". */
static bool is_too_old(const char *version) {
    return strncmp(version, "OpenCL C 1.0", 12) == 0 || strncmp(version, "OpenCL C 1.1", 12) == 0;
}

static void check_basics(DeviceInfo *info) {
    char version[DEVICE_NAME_SIZE] = "";
    ask_text(info, CL_DEVICE_OPENCL_C_VERSION, version, sizeof version);
    require(info, ask_number(info, CL_DEVICE_AVAILABLE), "it is not available");
    require(info, ask_number(info, CL_DEVICE_COMPILER_AVAILABLE), "it has no compiler");
    require(info, !is_too_old(version), "it lacks OpenCL C 1.2");
    require(info, ask_number(info, CL_DEVICE_ENDIAN_LITTLE), "it is not little-endian");
    require(info, ask_number(info, CL_DEVICE_ADDRESS_BITS) == 64, "it lacks 64-bit addresses");
}

static void ask_abilities(DeviceInfo *info) {
    const cl_ulong exact = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    const cl_ulong floats = ask_number(info, CL_DEVICE_SINGLE_FP_CONFIG);
    if ((ask_number(info, CL_DEVICE_DOUBLE_FP_CONFIG) & exact) == exact)
        info->abilities |= GEARS_KERNEL_DOUBLE;
    if ((floats & exact) == exact) info->abilities |= GEARS_KERNEL_FLOAT;
    if (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) info->abilities |= GEARS_KERNEL_FLOAT_DIVIDE;
}

static void describe(DeviceInfo *info, cl_platform_id platform, cl_device_id id) {
    *info = (DeviceInfo){.platform = platform, .id = id, .name = "unnamed", .platform_name = "unnamed"};
    ask_names(info);
    ask_sizes(info);
    check_basics(info);
    ask_abilities(info);
    if (strstr(info->extensions, "cl_nv_device_attribute_query")) {
        info->nvidia_capability = (unsigned)(10 * ask_number(info, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                                             ask_number(info, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
        /* The driver reports a quarter of the memory, but allows all of it. */
        info->largest_buffer = info->memory;
    }
    /* OpenCL leaves concurrent use of one buffer undefined, so only drivers known to allow it get it. */
    info->shares_buffers =
        info->nvidia_capability || strcmp(info->platform_name, "Portable Computing Language") == 0;
}

/* A broken platform must not hide the others. Its problem is reported only if no platform has a device. */
static void add_platform(DeviceList *list, cl_platform_id platform, Problem *problem) {
    cl_device_id ids[MOST_DEVICES_PER_PLATFORM];
    cl_uint count = 0;
    signals_restore();
    cl_int code = opencl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES_PER_PLATFORM, ids, &count);
    signals_restore();
    if (code == CL_DEVICE_NOT_FOUND || !problem_check(problem, "clGetDeviceIDs", code)) return;
    for (cl_uint i = 0; i < count && i < MOST_DEVICES_PER_PLATFORM; i++) {
        list->devices = memory_resize(list->devices, (list->count + 1) * sizeof *list->devices);
        describe(&list->devices[list->count++], platform, ids[i]);
    }
}

static bool advise_driver(Problem *problem) {
    problem_prepend(problem, "no OpenCL device was found (");
    return problem_append(problem, "); on Debian or Ubuntu install your GPU's driver (nvidia-opencl-icd or "
                                   "libnvidia-compute-VERSION, mesa-opencl-icd, intel-opencl-icd), or "
                                   "pocl-opencl-icd to use the CPU");
}

bool discovery_list(DeviceList *list, Problem *problem) {
    *list = (DeviceList){0};
    signals_restore();
    if (!opencl_load(problem)) return false;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_int code = opencl.GetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (code != CL_SUCCESS) count = 0;
    problem_set(problem, count ? "no installed driver has one" : "no driver is installed");
    if (code != CL_PLATFORM_NOT_FOUND_KHR) problem_check(problem, "clGetPlatformIDs", code);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) add_platform(list, platforms[i], problem);
    return list->count || advise_driver(problem);
}

void discovery_free(DeviceList *list) { memory_free(list->devices); }

const char *discovery_need_name(unsigned needs) {
    if (needs & GEARS_KERNEL_DOUBLE) return "double precision";
    if (needs & GEARS_KERNEL_FLOAT) return "float denormals and rounding to nearest";
    return "correctly rounded float division and square root";
}
