/* Why a step of the device layer failed. Functions that take a Problem give false or NULL when they set it.
 */
#ifndef GEARS_DEVICE_PROBLEM_H
#define GEARS_DEVICE_PROBLEM_H

#include "device/cl/opencl.h"

typedef struct Problem {
    cl_int code;     /* CL_SUCCESS unless an OpenCL call was the cause */
    char text[4096]; /* cut short if need be */
} Problem;

/* These three always give false, so that a caller can return them. */
__attribute__((format(printf, 2, 3))) bool problem_set(Problem *problem, const char *format, ...);
__attribute__((format(printf, 2, 3))) bool problem_append(Problem *problem, const char *format, ...);
__attribute__((format(printf, 2, 3))) bool problem_prepend(Problem *problem, const char *format, ...);

/* Whether `code` is CL_SUCCESS. If not, the problem names the call and the code. */
bool problem_check(Problem *problem, const char *call, cl_int code);

/* Calls the OpenCL function cl`name`, which returns its error code, and checks it. */
#define OPENCL_TRY(problem, name, ...) problem_check(problem, "cl" #name, opencl.name(__VA_ARGS__))

#endif
