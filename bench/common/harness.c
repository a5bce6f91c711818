#define _GNU_SOURCE
#include "harness.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

enum { PAGE_BYTES = 4096, STATUS_SKIPPED = 77 };

static const char common_usage[] = "workers=N limit=SECONDS";
static char **arguments;
static double phase_start;

void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(EXIT_FAILURE);
}

void skip(const char *reason) {
    fprintf(stderr, "%s\n", reason);
    exit(STATUS_SKIPPED);
}

static bool is_listed(const char *argument, const char *usage) {
    const size_t length = strcspn(argument, "=") + 1;
    for (const char *word = usage; *word; word += strspn(word, " \n")) {
        if (strncmp(word, argument, length) == 0) return true;
        word += strcspn(word, " \n");
    }
    return false;
}

void options_read(int argc, char **argv, const char *usage) {
    arguments = argv + 1;
    for (int i = 1; i < argc; i++)
        if (!strchr(argv[i], '=') || !(is_listed(argv[i], usage) || is_listed(argv[i], common_usage)))
            fail("unknown argument %s; it takes\n%s\n%s", argv[i], usage, common_usage);
}

const char *option_text(const char *name, const char *fallback) {
    const size_t length = strlen(name);
    const char *value = fallback;
    for (char **word = arguments; *word; word++)
        if (strncmp(*word, name, length) == 0 && (*word)[length] == '=') value = *word + length + 1;
    return value;
}

double option_number(const char *name, double fallback) {
    const char *text = option_text(name, NULL);
    if (!text) return fallback;
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0 && value < 1e15))
        fail("%s=%s is not a usable number", name, text);
    return value;
}

size_t option_count(const char *name, size_t fallback) {
    const double value = option_number(name, (double)fallback);
    if (value < 1) fail("%s must be at least 1", name);
    return (size_t)value;
}

int option_workers(void) {
    cpu_set_t allowed;
    const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (int)option_count("workers", (size_t)cpus);
}

int option_choice(const char *name, const char *const *choices) {
    const char *text = option_text(name, choices[0]);
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0) return i;
    fail("%s=%s is not a choice here", name, text);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void set_alarm(double seconds) {
    const long microseconds = (long)(seconds * 1e6);
    const struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

void stopwatch_start(void) {
    set_alarm(option_number("limit", 0));
    phase_start = seconds_now();
}

double stopwatch_stop(void) {
    const double seconds = seconds_now() - phase_start;
    set_alarm(0);
    return seconds;
}

/* From /proc, because getrusage's peak includes the process that started this one. */
double memory_bytes(const char *field) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    double bytes = 0;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0) bytes = 1024 * strtod(line + strlen(field), NULL);
    if (status) fclose(status);
    if (bytes == 0) skip("this system does not report memory use");
    return bytes;
}

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void *allocate_warm(size_t bytes) {
    void *memory;
    if (posix_memalign(&memory, PAGE_BYTES, bytes) != 0) fail("cannot allocate %zu bytes", bytes);
    return memset(memory, 0, bytes);
}
