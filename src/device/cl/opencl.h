/* The part of OpenCL 1.2 that Gears uses. It is declared here and found at run time, so that neither
 * building Gears nor running a CPU program needs OpenCL. */
#ifndef GEARS_DEVICE_OPENCL_H
#define GEARS_DEVICE_OPENCL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;

/* OpenCL's own tags, so that gears_opencl.h agrees with both this file and <CL/cl.h>. */
typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;

enum {
    CL_SUCCESS = 0,
    CL_DEVICE_NOT_FOUND = -1,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_RESOURCES = -5,
    CL_OUT_OF_HOST_MEMORY = -6,
    CL_BUILD_PROGRAM_FAILURE = -11,
    CL_INVALID_BUILD_OPTIONS = -43,
    CL_INVALID_KERNEL_NAME = -46,
    CL_INVALID_BUFFER_SIZE = -61,
    CL_PLATFORM_NOT_FOUND_KHR = -1001
};

/* The parameters of the Get*Info calls. */
enum {
    CL_PLATFORM_NAME = 0x0902,
    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    CL_DEVICE_ADDRESS_BITS = 0x100D,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    CL_DEVICE_ENDIAN_LITTLE = 0x1026,
    CL_DEVICE_AVAILABLE = 0x1027,
    CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    CL_DEVICE_NAME = 0x102B,
    CL_DEVICE_VENDOR = 0x102C,
    CL_DRIVER_VERSION = 0x102D,
    CL_DEVICE_VERSION = 0x102F,
    CL_DEVICE_EXTENSIONS = 0x1030,
    CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
    CL_DEVICE_OPENCL_C_VERSION = 0x103D,
    CL_CONTEXT_PLATFORM = 0x1084,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_KERNEL_NUM_ARGS = 0x1191,
    CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_PROFILING_COMMAND_QUEUED = 0x1280,
    CL_PROFILING_COMMAND_START = 0x1282,
    CL_PROFILING_COMMAND_END = 0x1283,
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001
};

#define CL_DEVICE_TYPE_ALL 0xFFFFFFFFU
enum { CL_DEVICE_TYPE_CPU = 2, CL_DEVICE_TYPE_GPU = 4 };
enum {
    CL_FP_DENORM = 1,
    CL_FP_INF_NAN = 2,
    CL_FP_ROUND_TO_NEAREST = 4,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 128
};
enum { CL_MEM_READ_WRITE = 1, CL_MEM_USE_HOST_PTR = 8, CL_MEM_ALLOC_HOST_PTR = 16 };
enum { CL_MAP_READ = 1, CL_MAP_WRITE = 2 };
enum { CL_QUEUE_PROFILING_ENABLE = 2 };
enum { CL_COMPLETE = 0 };

/* clang-format off */
#define OPENCL_ANSWER size_t size, void *answer, size_t *answer_size
#define OPENCL_RECTANGLE const size_t *origin, const size_t *host_origin, const size_t *region, size_t row_pitch, size_t plane_pitch, size_t host_row_pitch, size_t host_plane_pitch
#define OPENCL_EVENTS cl_uint wait_count, const cl_event *wait_for, cl_event *event

#define OPENCL_FUNCTIONS(F)                                                                                  \
    F(cl_int, GetPlatformIDs, cl_uint room, cl_platform_id *, cl_uint *count)                                \
    F(cl_int, GetPlatformInfo, cl_platform_id, cl_uint question, OPENCL_ANSWER)                              \
    F(cl_int, GetDeviceIDs, cl_platform_id, cl_ulong type, cl_uint room, cl_device_id *, cl_uint *count)     \
    F(cl_int, GetDeviceInfo, cl_device_id, cl_uint question, OPENCL_ANSWER)                                  \
    F(cl_context, CreateContext, const intptr_t *properties, cl_uint count, const cl_device_id *,            \
      void (*notify)(const char *, const void *, size_t, void *), void *argument, cl_int *code)              \
    F(cl_int, ReleaseContext, cl_context)                                                                    \
    F(cl_command_queue, CreateCommandQueue, cl_context, cl_device_id, cl_ulong properties, cl_int *code)     \
    F(cl_int, ReleaseCommandQueue, cl_command_queue)                                                         \
    F(cl_mem, CreateBuffer, cl_context, cl_ulong flags, size_t bytes, void *host, cl_int *code)              \
    F(cl_int, ReleaseMemObject, cl_mem)                                                                      \
    F(cl_program, CreateProgramWithSource, cl_context, cl_uint count, const char **texts,                    \
      const size_t *lengths, cl_int *code)                                                                   \
    F(cl_program, CreateProgramWithBinary, cl_context, cl_uint count, const cl_device_id *,                  \
      const size_t *lengths, const unsigned char **binaries, cl_int *statuses, cl_int *code)                 \
    F(cl_int, GetProgramInfo, cl_program, cl_uint question, OPENCL_ANSWER)                                   \
    F(cl_int, BuildProgram, cl_program, cl_uint count, const cl_device_id *, const char *options,            \
      void (*notify)(cl_program, void *), void *argument)                                                    \
    F(cl_int, GetProgramBuildInfo, cl_program, cl_device_id, cl_uint question, OPENCL_ANSWER)                \
    F(cl_int, ReleaseProgram, cl_program)                                                                    \
    F(cl_kernel, CreateKernel, cl_program, const char *name, cl_int *code)                                   \
    F(cl_int, GetKernelInfo, cl_kernel, cl_uint question, OPENCL_ANSWER)                                     \
    F(cl_int, GetKernelWorkGroupInfo, cl_kernel, cl_device_id, cl_uint question, OPENCL_ANSWER)              \
    F(cl_int, SetKernelArg, cl_kernel, cl_uint index, size_t size, const void *value)                        \
    F(cl_int, ReleaseKernel, cl_kernel)                                                                      \
    F(cl_int, EnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint dimensions, const size_t *origin,   \
      const size_t *global, const size_t *local, OPENCL_EVENTS)                                              \
    F(cl_int, EnqueueReadBuffer, cl_command_queue, cl_mem, cl_uint blocks, size_t offset, size_t bytes,      \
      void *host, OPENCL_EVENTS)                                                                             \
    F(cl_int, EnqueueReadBufferRect, cl_command_queue, cl_mem, cl_uint blocks, OPENCL_RECTANGLE, void *host, OPENCL_EVENTS) \
    F(cl_int, EnqueueWriteBufferRect, cl_command_queue, cl_mem, cl_uint blocks, OPENCL_RECTANGLE, const void *host, OPENCL_EVENTS) \
    F(cl_int, EnqueueWriteBuffer, cl_command_queue, cl_mem, cl_uint blocks, size_t offset, size_t bytes,     \
      const void *host, OPENCL_EVENTS)                                                                       \
    F(cl_int, EnqueueCopyBuffer, cl_command_queue, cl_mem from, cl_mem to, size_t from_offset,               \
      size_t to_offset, size_t bytes, OPENCL_EVENTS)                                                         \
    F(cl_int, EnqueueFillBuffer, cl_command_queue, cl_mem, const void *pattern, size_t pattern_bytes,        \
      size_t offset, size_t bytes, OPENCL_EVENTS)                                                            \
    F(void *, EnqueueMapBuffer, cl_command_queue, cl_mem, cl_uint blocks, cl_ulong flags, size_t offset,     \
      size_t bytes, OPENCL_EVENTS, cl_int *code)                                                             \
    F(cl_int, EnqueueUnmapMemObject, cl_command_queue, cl_mem, void *host, OPENCL_EVENTS)                    \
    F(cl_int, EnqueueMarkerWithWaitList, cl_command_queue, OPENCL_EVENTS)                                    \
    F(cl_int, Flush, cl_command_queue)                                                                       \
    F(cl_int, Finish, cl_command_queue)                                                                      \
    F(cl_int, WaitForEvents, cl_uint count, const cl_event *)                                                \
    F(cl_int, GetEventInfo, cl_event, cl_uint question, OPENCL_ANSWER)                                       \
    F(cl_int, GetEventProfilingInfo, cl_event, cl_uint question, OPENCL_ANSWER)                              \
    F(cl_int, ReleaseEvent, cl_event)
/* clang-format on */

typedef struct Opencl {
#define OPENCL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
#undef OPENCL_MEMBER
} Opencl;

/* Valid once opencl_load has succeeded. The result of a Release call is dropped: nothing could be done. */
extern Opencl opencl;

struct Problem;

/* One thread at a time may call. The loader is never unloaded, because drivers leave threads running. */
bool opencl_load(struct Problem *problem);

const char *opencl_error_name(cl_int code);

#endif
