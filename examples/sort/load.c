#include "load.h"

#include "common/example.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files in /proc and /sys give sizes of 0 or a page, whatever they hold, so only longer ones are mapped. */
enum { LEAST_MAPPED = 1 << 16, FIRST_CAPACITY = 1 << 16, GLANCE = 32 };

static bool is_standard(const char *path) { return strcmp(path, "-") == 0; }

const char *name_of(const char *path) { return is_standard(path) ? "<stdin>" : path; }

static char *map(const char *path, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) || !S_ISREG(status.st_mode) || status.st_size < LEAST_MAPPED) return NULL;
    if (lseek(descriptor, 0, SEEK_CUR) != 0) return NULL;
    char *text = gears_map_file(is_standard(path) ? "/dev/stdin" : path);
    if (text) lseek(descriptor, 0, SEEK_END);
    return text;
}

/* So that an endless stream of something else does not fill memory. The parser will say what is wrong. */
static bool ends_in_nonsense(const char *text, size_t length) {
    if (length < FIRST_CAPACITY) return false;
    for (const char *at = text + length - GLANCE; at < text + length; at++)
        if (!*at || !strchr("0123456789+- \t\r\n", *at)) return true;
    return false;
}

static char *read_all(const char *path, int descriptor) {
    size_t length = 0, capacity = FIRST_CAPACITY;
    char *buffer = resize(NULL, capacity, 1);
    int error = 0;
    while (!error && !ends_in_nonsense(buffer, length)) {
        if (length == capacity) buffer = resize(buffer, capacity *= 2, 1);
        const ssize_t got = read(descriptor, buffer + length, capacity - length);
        if (got == 0) break;
        if (got > 0) length += (size_t)got;
        if (got < 0 && errno != EINTR) error = errno;
    }
    char *text = error ? NULL : gears_new(char, length);
    if (text) memcpy(text, buffer, length);
    free(buffer);
    if (!text) die("%s: %s", name_of(path), error ? strerror(error) : gears_error());
    return text;
}

char *load_text(const char *path) {
    const int descriptor = is_standard(path) ? STDIN_FILENO : open(path, O_RDONLY);
    if (descriptor < 0) die("%s: %s", path, strerror(errno));
    char *text = map(path, descriptor);
    if (!text) text = read_all(path, descriptor);
    if (!is_standard(path)) close(descriptor);
    return text;
}
