#include "scheduler/state/thread_status.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct StackBounds {
    uintptr_t lowest;
    size_t bytes, workers_bytes;
} StackBounds;

/* Its sizes are 0 if they cannot be had. */
static const StackBounds *stack_bounds(void) {
    static _Thread_local StackBounds bounds;
    pthread_attr_t attributes;
    if (bounds.bytes || pthread_getattr_np(pthread_self(), &attributes)) return &bounds;
    void *lowest = NULL;
    pthread_attr_getstack(&attributes, &lowest, &bounds.bytes);
    bounds.lowest = (uintptr_t)lowest;
    pthread_attr_destroy(&attributes);
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bounds.workers_bytes);
    pthread_attr_destroy(&attributes);
    return &bounds;
}

/* On a stack that the program made, such as a coroutine's, none is known to be left. */
static size_t stack_left(const StackBounds *bounds) {
    const size_t left = (uintptr_t)__builtin_frame_address(0) - bounds->lowest;
    return left < bounds->bytes ? left : 0;
}

bool thread_has_half_its_stack(void) {
    const StackBounds *bounds = stack_bounds();
    return stack_left(bounds) > bounds->bytes / 2;
}

uintptr_t thread_stack_quarter(void) {
    const StackBounds *bounds = stack_bounds();
    return bounds->bytes ? bounds->lowest + bounds->bytes / 4 * 3 : UINTPTR_MAX;
}

bool thread_has_workers_stack(void) {
    const StackBounds *bounds = stack_bounds();
    return stack_left(bounds) > bounds->workers_bytes / 8 * 7;
}

static bool read_thread_file(pid_t id, const char *name, char *line, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", (int)id, name);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const ssize_t length = read(file, line, size - 1);
    close(file);
    if (length > 0) line[length] = '\0';
    return length > 0;
}

/* The state follows the thread's name, which is in brackets and has up to 15 letters. */
static char state_of(pid_t id) {
    char line[48];
    const char *name_end = read_thread_file(id, "stat", line, sizeof line) ? strrchr(line, ')') : NULL;
    return (char)(name_end && name_end[1] ? name_end[2] : '?');
}

bool thread_is_runnable(pid_t id) {
    const char state = state_of(id);
    return state == 'R' || state == 'D';
}

/* A task that only sleeps or reads will resume by itself. Not every kernel shows the system call. */
bool thread_is_blocked_on_lock(pid_t id) {
    char line[16];
    if (read_thread_file(id, "syscall", line, sizeof line)) return strtol(line, NULL, 10) == SYS_futex;
    return state_of(id) == 'S';
}

/* The line has the call's number, the futex's address and the operation. The C library waits for everything
 * but a mutex with FUTEX_WAIT_BITSET. */
bool thread_is_blocked_on_mutex(pid_t id) {
    char line[64], *rest;
    if (!read_thread_file(id, "syscall", line, sizeof line) || strtol(line, &rest, 10) != SYS_futex)
        return false;
    strtoul(rest, &rest, 16);
    return (strtol(rest, NULL, 16) & FUTEX_CMD_MASK) == FUTEX_WAIT;
}
