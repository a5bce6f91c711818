#include "trace/file.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TAIL_BYTES = 3, TRIES_FOR_A_READER = 200, MICROSECONDS_BETWEEN_TRIES = 10000, POLL_MILLISECONDS = 50 };

static const char tail[] = "\n]\n";

static struct {
    int descriptor;
    bool is_regular, can_bypass_cache;
    atomic_bool has_failed;
    _Atomic(uint64_t) deadline; /* for waiting, or 0 */
    off_t end;                  /* of the events */
    char *path;
} file = {.descriptor = -1};

void file_limit_waiting(unsigned milliseconds) {
    file.deadline = clock_nanoseconds() + milliseconds * (NANOSECONDS_IN_SECOND / 1000);
}

/* Gives false if it may wait no longer. */
static bool await_room(void) {
    if (file.deadline && clock_nanoseconds() > file.deadline) return false;
    poll(&(struct pollfd){file.descriptor, POLLOUT, 0}, 1, POLL_MILLISECONDS);
    return true;
}

static int write_whole(const char *text, size_t bytes, off_t at) {
    while (bytes) {
        const ssize_t written =
            file.is_regular ? pwrite(file.descriptor, text, bytes, at) : write(file.descriptor, text, bytes);
        if (written < 0 && (errno == EINTR || (errno == EAGAIN && await_room()))) continue;
        if (written <= 0) return written ? errno : ENOSPC;
        text += written;
        at += written;
        bytes -= (size_t)written;
    }
    return 0;
}

/* Gives 0 or the error. A closed pipe and a limit on file sizes also raise signals, which would be fatal. */
static int write_at(const char *text, size_t bytes, off_t at) {
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const int error = write_whole(text, bytes, at);
    if (error == EPIPE || error == EFBIG) sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setcancelstate(cancelling, NULL);
    return error;
}

static const char *describe(int error) {
    if (error == ENXIO) return "nobody is reading it";
    return error == EAGAIN ? "its reader is too slow" : strerror(error);
}

static void report(int error) {
    file.has_failed = true;
    fprintf(stderr, "gears: GEARS_TRACE: cannot write \"%s\": %s; the trace ends here\n", file.path,
            describe(error));
}

/* Also drops a write's padding, or the part of one that failed. */
static int write_tail(void) {
    if (file.is_regular && ftruncate(file.descriptor, file.end + TAIL_BYTES)) return errno;
    return write_at(tail, TAIL_BYTES, file.end);
}

/* Writes whole blocks with O_DIRECT, padded with spaces. Gives whether that worked. */
static bool write_past_cache(char *buffer, size_t kept, size_t bytes) {
    const size_t padding = -bytes % FILE_BLOCK;
    memset(buffer + bytes, ' ', padding);
    file.can_bypass_cache = !fcntl(file.descriptor, F_SETFL, O_DIRECT) &&
                            !write_at(buffer, bytes + padding, file.end - (off_t)kept);
    fcntl(file.descriptor, F_SETFL, 0);
    return file.can_bypass_cache;
}

static int append(char *buffer, size_t kept, size_t bytes, bool may_bypass_cache) {
    const size_t whole = bytes + (file.is_regular ? TAIL_BYTES : 0);
    memcpy(buffer + bytes, tail, TAIL_BYTES);
    const bool is_written =
        may_bypass_cache && file.can_bypass_cache && write_past_cache(buffer, kept, whole);
    const int error = is_written ? 0 : write_at(buffer + kept, whole - kept, file.end);
    if (!error) file.end += (off_t)(bytes - kept);
    return error;
}

static int close_descriptor(void) {
    const int error = file.descriptor >= 0 && close(file.descriptor) && errno != EINTR ? errno : 0;
    file.descriptor = -1;
    return error;
}

void file_write(char *buffer, size_t kept, size_t bytes, bool may_bypass_cache) {
    const int errno_of_program = errno,
              error = file.descriptor < 0 ? 0 : append(buffer, kept, bytes, may_bypass_cache);
    if (error) {
        report(error);
        write_tail();
        close_descriptor();
    }
    errno = errno_of_program;
}

/* Puts a word and a number before the extension. */
static void rename_with(const char *word, long number) {
    char *path = file.path;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    const size_t stem = dot && dot != name ? (size_t)(dot - path) : strlen(path), room = strlen(path) + 32;
    file.path = memory_new(room);
    snprintf(file.path, room, "%.*s.%s%ld%s", (int)stem, path, word, number, path + stem);
    memory_free(path);
}

/* A named pipe that nobody comes to read is an error, where a plain open would wait for ever. */
static int open_descriptor(void) {
    struct stat status;
    for (int tries = 0; tries < TRIES_FOR_A_READER; tries++) {
        file.descriptor = open(file.path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
        if (file.descriptor >= 0 || errno != ENXIO) break;
        clock_nap(MICROSECONDS_BETWEEN_TRIES);
    }
    if (file.descriptor < 0 || fstat(file.descriptor, &status)) return errno;
    file.can_bypass_cache = file.is_regular = S_ISREG(status.st_mode);
    return 0;
}

static bool is_another_programs(void) {
    return file.is_regular && flock(file.descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
}

/* A program that a traced program starts inherits the variable. */
static int open_own_file(void) {
    const int error = open_descriptor();
    if (error || !is_another_programs()) return error;
    close(file.descriptor);
    rename_with("pid", getpid());
    fprintf(stderr, "gears: GEARS_TRACE: another program is writing that file, so this one writes \"%s\"\n",
            file.path);
    return open_descriptor();
}

Failure *file_open(const char *path, int rank, char *buffer, size_t bytes) {
    file.has_failed = false;
    file.end = 0;
    memory_free(file.path);
    file.path = memory_copy_text(path);
    if (rank >= 0) rename_with("rank", rank);
    int error = open_own_file();
    if (!error && file.is_regular && ftruncate(file.descriptor, 0)) error = errno;
    if (!error) error = append(buffer, 0, bytes, false);
    if (!error) return NULL;
    close_descriptor();
    return failure_new(GEARS_MISUSE, NULL, "GEARS_TRACE: cannot write \"%s\": %s", file.path,
                       describe(error));
}

bool file_has_failed(void) { return file.has_failed; }

void file_close(void) {
    const int error = file.descriptor < 0 ? 0 : write_tail(), later_error = close_descriptor();
    if (error || later_error) report(error ? error : later_error);
    memory_free(file.path);
    file.path = NULL;
}

void file_forget_after_fork(void) {
    close_descriptor();
    file.has_failed = false;
}
