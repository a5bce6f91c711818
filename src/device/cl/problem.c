#include "device/cl/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool problem_set(Problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    problem->code = CL_SUCCESS;
    return false;
}

bool problem_append(Problem *problem, const char *format, ...) {
    size_t used = strlen(problem->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem->text + used, sizeof problem->text - used, format, arguments);
    va_end(arguments);
    return false;
}

bool problem_prepend(Problem *problem, const char *format, ...) {
    Problem cause = *problem;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    return problem_append(problem, "%s", cause.text);
}

bool problem_check(Problem *problem, const char *call, cl_int code) {
    if (code == CL_SUCCESS) return true;
    problem_set(problem, "%s gave %s (%d)", call, opencl_error_name(code), (int)code);
    problem->code = code;
    return false;
}
