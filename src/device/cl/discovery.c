#include "device/cl/discovery.h"

#include "context/gears_context.h"
#include "device/cl/signals.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 64, MOST_DEVICES_PER_PLATFORM = 256, MOST_DIMENSIONS = 16 };

#define ASK(info, question, answer, problem)                                                                 \
    OPENCL_TRY(problem, GetDeviceInfo, (info)->id, question, sizeof(answer), &(answer), NULL)

/* Some drivers pad their names with spaces. */
static void copy_trimmed(char *copy, size_t size, const char *text) {
    while (isspace((unsigned char)*text)) text++;
    size_t length = strnlen(text, size - 1);
    while (length && isspace((unsigned char)text[length - 1])) length--;
    memcpy(copy, text, length);
    copy[length] = '\0';
}

static bool ask(const DeviceInfo *info, cl_uint question, OPENCL_ANSWER, Problem *problem) {
    if (question == CL_PLATFORM_NAME)
        return OPENCL_TRY(problem, GetPlatformInfo, info->platform, question, size, answer, answer_size);
    return OPENCL_TRY(problem, GetDeviceInfo, info->id, question, size, answer, answer_size);
}

/* A text has no limit on its length, and a driver refuses to give part of one. */
static bool ask_text(const DeviceInfo *info, cl_uint question, char *copy, size_t room, Problem *problem) {
    size_t size = 0;
    if (!ask(info, question, 0, NULL, &size, problem)) return false;
    char *text = calloc(size + 1, 1);
    if (!text) return problem_no_memory(problem);
    bool is_answered = ask(info, question, size, text, NULL, problem);
    if (is_answered) copy_trimmed(copy, room, text);
    free(text);
    return is_answered;
}

#define ASK_TEXT(info, question, answer, problem) ask_text(info, question, answer, sizeof(answer), problem)

static bool ask_names(DeviceInfo *info, Problem *problem) {
    return ASK_TEXT(info, CL_PLATFORM_NAME, info->platform_name, problem) &&
           ASK_TEXT(info, CL_DEVICE_NAME, info->name, problem) &&
           ASK_TEXT(info, CL_DEVICE_VENDOR, info->vendor, problem) &&
           ASK_TEXT(info, CL_DEVICE_VERSION, info->version, problem) &&
           ASK_TEXT(info, CL_DRIVER_VERSION, info->driver_version, problem) &&
           ASK_TEXT(info, CL_DEVICE_EXTENSIONS, info->extensions, problem);
}

static bool ask_nvidia(DeviceInfo *info, Problem *problem) {
    if (!strstr(info->extensions, "cl_nv_device_attribute_query")) return true;
    cl_uint major = 0;
    cl_uint minor = 0;
    if (!ASK(info, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major, problem) ||
        !ASK(info, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor, problem))
        return false;
    info->nvidia_capability = major * 10 + minor;
    info->largest_buffer =
        info->memory; /* the driver reports a quarter of the memory, but allows all of it */
    return true;
}

static bool ask_sizes(DeviceInfo *info, Problem *problem) {
    cl_ulong type = 0;
    cl_uint is_unified = 0;
    size_t most_local[MOST_DIMENSIONS] = {1, 1, 1};
    if (!ASK(info, CL_DEVICE_TYPE, type, problem) ||
        !ASK(info, CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified, problem) ||
        !ASK(info, CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units, problem) ||
        !ASK(info, CL_DEVICE_GLOBAL_MEM_SIZE, info->memory, problem) ||
        !ASK(info, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->largest_buffer, problem) ||
        !ASK(info, CL_DEVICE_LOCAL_MEM_SIZE, info->local_bytes, problem) ||
        !ASK(info, CL_DEVICE_MAX_WORK_GROUP_SIZE, info->most_group, problem) ||
        !ASK(info, CL_DEVICE_MAX_WORK_ITEM_SIZES, most_local, problem))
        return false;
    info->is_gpu = type & CL_DEVICE_TYPE_GPU;
    info->is_cpu = type & CL_DEVICE_TYPE_CPU;
    info->shares_host_memory = is_unified;
    memcpy(info->most_local, most_local, sizeof info->most_local);
    return true;
}

/* The form is "OpenCL C major.minor vendor's text". */
static bool is_too_old(const char *version) {
    return strncmp(version, "OpenCL C 1.0", 12) == 0 || strncmp(version, "OpenCL C 1.1", 12) == 0;
}

static bool check_basics(const DeviceInfo *info, Problem *problem) {
    cl_uint is_available = 0;
    cl_uint has_compiler = 0;
    cl_uint is_little_endian = 0;
    cl_uint address_bits = 0;
    char version[DEVICE_NAME_SIZE] = "";
    if (!ASK(info, CL_DEVICE_AVAILABLE, is_available, problem) ||
        !ASK(info, CL_DEVICE_COMPILER_AVAILABLE, has_compiler, problem) ||
        !ASK(info, CL_DEVICE_ENDIAN_LITTLE, is_little_endian, problem) ||
        !ASK(info, CL_DEVICE_ADDRESS_BITS, address_bits, problem) ||
        !ASK_TEXT(info, CL_DEVICE_OPENCL_C_VERSION, version, problem))
        return false;
    if (!is_available) return problem_set(problem, "it is not available");
    if (!has_compiler) return problem_set(problem, "it has no compiler");
    if (is_too_old(version)) return problem_set(problem, "it lacks OpenCL C 1.2");
    if (!is_little_endian) return problem_set(problem, "it is not little-endian");
    if (address_bits != 64) return problem_set(problem, "it lacks 64-bit addresses");
    return true;
}

static bool ask_abilities(DeviceInfo *info, Problem *problem) {
    const cl_ulong exact = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    cl_ulong floats = 0;
    cl_ulong doubles = 0;
    if (!ASK(info, CL_DEVICE_SINGLE_FP_CONFIG, floats, problem) ||
        !ASK(info, CL_DEVICE_DOUBLE_FP_CONFIG, doubles, problem))
        return false;
    if ((doubles & exact) == exact) info->abilities |= GEARS_KERNEL_DOUBLE;
    if ((floats & exact) == exact) info->abilities |= GEARS_KERNEL_FLOAT;
    if (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) info->abilities |= GEARS_KERNEL_FLOAT_DIVIDE;
    return true;
}

/* A device that fails a query stays in the list, so that the others keep their numbers. */
static void describe(DeviceInfo *info, cl_platform_id platform, cl_device_id id) {
    *info = (DeviceInfo){.platform = platform, .id = id, .name = "unnamed", .platform_name = "unnamed"};
    Problem problem;
    if (!ask_names(info, &problem) || !ask_sizes(info, &problem) || !check_basics(info, &problem) ||
        !ask_abilities(info, &problem) || !ask_nvidia(info, &problem))
        (void)snprintf(info->flaw, sizeof info->flaw, "%.*s", (int)sizeof info->flaw - 1, problem.text);
    /* OpenCL leaves concurrent use of one buffer undefined, so only drivers known to allow it get it. */
    info->shares_buffers =
        info->nvidia_capability || strcmp(info->platform_name, "Portable Computing Language") == 0;
}

/* A broken platform must not hide the others. Its problem is reported only if no platform has a device. */
static bool add_platform(DeviceList *list, cl_platform_id platform, Problem *problem) {
    cl_device_id ids[MOST_DEVICES_PER_PLATFORM];
    cl_uint count = 0;
    signals_restore();
    cl_int code = opencl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES_PER_PLATFORM, ids, &count);
    signals_restore();
    if (code == CL_DEVICE_NOT_FOUND || !problem_check(problem, "clGetDeviceIDs", code) || !count) return true;
    if (count > MOST_DEVICES_PER_PLATFORM) count = MOST_DEVICES_PER_PLATFORM;
    DeviceInfo *devices = realloc(list->devices, (list->count + count) * sizeof *devices);
    if (!devices) return problem_no_memory(problem);
    list->devices = devices;
    for (cl_uint i = 0; i < count; i++) describe(&devices[list->count++], platform, ids[i]);
    return true;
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
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        if (add_platform(list, platforms[i], problem)) continue;
        discovery_free(list);
        return false;
    }
    return list->count || advise_driver(problem);
}

void discovery_free(DeviceList *list) {
    free(list->devices);
    *list = (DeviceList){0};
}

const char *discovery_need_name(unsigned needs) {
    if (needs & GEARS_KERNEL_DOUBLE) return "double precision";
    if (needs & GEARS_KERNEL_FLOAT) return "float denormals and rounding to nearest";
    return "correctly rounded float division and square root";
}
