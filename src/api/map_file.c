/* gears_map_file, and the SIGBUS that comes when such a file shrinks. */
#include "gears.h"

#include "api/caller.h"
#include "context/data/mapping.h"
#include "context/frame/refusal.h"
#include "scheduler/state/run_state.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* ---- The signal ---- */

static struct sigaction programs_action;

/* Does what would have happened without our handler. */
static void pass_on(int number, siginfo_t *info, void *context) {
    const struct sigaction action = programs_action;
    if (action.sa_handler == SIG_IGN && info->si_code <= 0) return;
    if (action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND) programs_action.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void write_loss(Failure *loss) {
    const struct iovec parts[] = {
        {"gears: ", strlen("gears: ")}, {loss->message, strlen(loss->message)}, {"\n", 1}};
    if (!atomic_exchange(&loss->is_printed, true)) (void)!writev(STDERR_FILENO, parts, 3);
}

/* The fault came from a read of the program's data, so the stream is between two writes. */
static _Noreturn void end_program(Failure *loss) {
    static atomic_bool is_ending;
    if (atomic_exchange(&is_ending, true))
        for (;;) pause();
    if (!refusal_is_unsafe_child && !ftrylockfile(stdout)) fflush(stdout);
    write_loss(loss);
    _exit(EXIT_FAILURE);
}

/* Fails the running task. Outside a task the failure is printed, and kept for this thread's gears_wait or, if
 * the thread has not used the API, for any thread's. The mapping has a reference too, so nothing is freed
 * here. */
static void report_loss(Failure *loss) {
    Frame *frame = this_thread ? this_thread->local.frame : NULL;
    if (!frame || !frame->context.gear) write_loss(loss);
    if (!frame || !(frame->context.gear || this_thread->is_caller)) {
        if (!atomic_compare_exchange_strong(&runtime.unclaimed_failure, &(Failure *){NULL}, loss))
            failure_release(loss);
    } else if (frame->failure) {
        failure_release(loss);
    } else {
        frame->failure = loss; /* run_fail takes a lock, which a signal handler may not */
        run_current(this_thread)->may_start = false;
    }
}

static void on_bus_error(int number, siginfo_t *info, void *context) {
    const int error = errno;
    bool is_patched = false;
    const bool is_fault = info->si_code == BUS_ADRERR && !refusal_is_unsafe_child;
    Failure *loss = is_fault ? mapping_patch(info->si_addr, &is_patched) : NULL;
    if (loss && (runtime.is_standalone || !is_patched)) end_program(loss);
    if (loss) report_loss(loss);
    errno = error;
    if (!loss) pass_on(number, info, context);
}

static void catch_bus_errors(void) {
    sigaction(SIGBUS, NULL, &programs_action);
    const int kept_flags = programs_action.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER);
    const struct sigaction action = {.sa_sigaction = on_bus_error,
                                     .sa_mask = programs_action.sa_mask,
                                     .sa_flags = SA_SIGINFO | kept_flags};
    sigaction(SIGBUS, &action, NULL);
}

/* ---- Mapping. These set errno on failure. ---- */

static Data *map_bytes(Local *local, const char *path, int descriptor, size_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const uintptr_t raw_bytes = type_by_value(1, GEARS_KIND_UNKNOWN);
    Mapping *mapping = bytes ? mapping_open(path, descriptor, bytes) : NULL;
    if (bytes && !mapping) return NULL;
    Data *data = mapping ? data_over(local, raw_bytes, mapping->memory, bytes, STORAGE_MAPPED)
                         : data_new(local, raw_bytes, 0, 1);
    if (mapping && data) {
        data->allocation = mapping;
        pthread_once(&once, catch_bus_errors);
    } else if (mapping) {
        mapping_close(mapping);
    }
    if (!data) errno = ENOMEM;
    return data;
}

static Data *map_open_file(Local *local, const char *path, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status)) return NULL;
    char byte;
    /* Files such as those of /proc say that they are empty, and are not. */
    if (!S_ISREG(status.st_mode) || (!status.st_size && read(descriptor, &byte, 1))) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
        return NULL;
    }
    return map_bytes(local, path, descriptor, (size_t)status.st_size);
}

static void *refuse(Thread *thread, const char *path, const char *reason, int error) {
    snprintf(thread->error, sizeof thread->error, "%s: %s", path, reason);
    errno = error;
    return NULL;
}

void *gears_map_file(const char *path) {
    Thread *thread = caller();
    if (!path) return refuse(thread, "gears_map_file", "the path is a null pointer", EINVAL);
    Failure *refusal = refusal_of_work(NULL);
    if (refusal) {
        refuse(thread, path, refusal->message, 0);
        failure_release(refusal);
        errno = refusal_is_unsafe_child ? EPERM : ENOMEM;
        return NULL;
    }
    /* Opening a named pipe would otherwise wait for its writer. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Data *data = descriptor < 0 ? NULL : map_open_file(&thread->local, path, descriptor);
    const int error = errno;
    if (descriptor >= 0) close(descriptor);
    if (!data)
        return refuse(thread, path,
                      error == ENODEV ? "not a regular file that can be mapped" : strerror(error), error);
    frame_adopt(&thread->local, data);
    return data->memory;
}
