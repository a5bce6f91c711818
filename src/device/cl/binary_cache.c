/* A file holds the whole key, the binary, and a checksum of both, for a driver may crash on a damaged binary.
 * It is written under another name and renamed, so a reader sees all of it or none. */
#include "device/cl/binary_cache.h"

#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_FILE = 64 << 20, MOST_FOLDER_BYTES = 256 << 20, PRUNING_STEPS = 8 };

typedef struct CacheEntry {
    char *key; /* with its terminator, it begins the file */
    size_t key_bytes;
    char folder[PATH_MAX], path[PATH_MAX];
} CacheEntry;

static bool fits(int length) { return length > 0 && length < PATH_MAX; }

/* The XDG specification says to ignore a relative path. */
static bool find_folder(char folder[PATH_MAX]) {
    const char *base = secure_getenv("XDG_CACHE_HOME");
    if (base && *base == '/') return fits(snprintf(folder, PATH_MAX, "%s/gears", base));
    const char *home = secure_getenv("HOME");
    return home && *home == '/' && fits(snprintf(folder, PATH_MAX, "%s/.cache/gears", home));
}

/* The key would not show that an included file has changed. */
static bool includes_a_file(const char *source) {
    while ((source = strchr(source, '#'))) {
        source += 1 + strspn(source + 1, " \t");
        if (strncmp(source, "include", strlen("include")) == 0) return true;
    }
    return false;
}

static bool find_entry(CacheEntry *entry, const OpenclContext *cl, const char *source, const char *options) {
    const DeviceInfo *info = cl->info;
    if (!cl->uses_cache || includes_a_file(source) || !find_folder(entry->folder)) return false;
    int length = asprintf(&entry->key, "Gears kernel 1\n%s\n%s\n%s\n%s\n%zu %s\n%s", info->platform_name,
                          info->name, info->version, info->driver_version, strlen(options), options, source);
    if (length < 0) return false;
    entry->key_bytes = (size_t)length + 1;
    uint64_t hash = hash_bytes(HASH_START, entry->key, entry->key_bytes);
    if (fits(snprintf(entry->path, PATH_MAX, "%s/kernel-%016" PRIx64, entry->folder, hash))) return true;
    free(entry->key);
    return false;
}

/* ---- Reading ---- */

/* A binary is code, so one that another user could have written is not run. */
static bool is_trusted(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH)) && status->st_size > 0 && status->st_size <= LARGEST_FILE;
}

static unsigned char *read_file(const char *path, size_t *bytes) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return NULL;
    struct stat status;
    *bytes = fstat(file, &status) == 0 && is_trusted(&status) ? (size_t)status.st_size : 0;
    unsigned char *content = *bytes ? malloc(*bytes) : NULL;
    bool is_read = content && read(file, content, *bytes) == (ssize_t)*bytes;
    if (is_read) (void)futimens(file, NULL); /* so that pruning spares it */
    close(file);
    if (!is_read) free(content);
    return is_read ? content : NULL;
}

static bool is_intact(const CacheEntry *entry, const unsigned char *content, size_t bytes) {
    if (bytes <= entry->key_bytes + sizeof(uint64_t) || memcmp(content, entry->key, entry->key_bytes) != 0)
        return false;
    uint64_t checksum = hash_bytes(HASH_START, content, bytes - sizeof checksum);
    return memcmp(content + bytes - sizeof checksum, &checksum, sizeof checksum) == 0;
}

static cl_program build_binary(const OpenclContext *cl, const unsigned char *binary, size_t bytes,
                               const char *options) {
    cl_int code = CL_SUCCESS;
    cl_program program =
        opencl.CreateProgramWithBinary(cl->handle, 1, &cl->info->id, &bytes, &binary, NULL, &code);
    if (code != CL_SUCCESS) return NULL;
    if (opencl.BuildProgram(program, 1, &cl->info->id, options, NULL, NULL) == CL_SUCCESS) return program;
    opencl.ReleaseProgram(program);
    return NULL;
}

cl_program binary_cache_load(const OpenclContext *cl, const char *source, const char *options) {
    CacheEntry entry;
    if (!find_entry(&entry, cl, source, options)) return NULL;
    size_t bytes = 0;
    unsigned char *content = read_file(entry.path, &bytes);
    cl_program program = NULL;
    if (content && is_intact(&entry, content, bytes))
        program =
            build_binary(cl, content + entry.key_bytes, bytes - entry.key_bytes - sizeof(uint64_t), options);
    free(entry.key);
    free(content);
    return program;
}

/* ---- Writing ---- */

static bool make_writable(char *folder) {
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(folder, S_IRWXU);
    }
    (void)mkdir(folder, S_IRWXU);
    return access(folder, W_OK | X_OK) == 0;
}

typedef struct FolderUsage {
    size_t bytes;
    time_t oldest;
} FolderUsage;

/* Removes the files that were last used before `cutoff`, and counts the rest. */
static FolderUsage sweep(const char *path, time_t cutoff) {
    FolderUsage usage = {.oldest = time(NULL)};
    DIR *folder = opendir(path);
    if (!folder) return usage;
    for (const struct dirent *each; (each = readdir(folder));) {
        struct stat status;
        if (strncmp(each->d_name, "kernel-", strlen("kernel-")) != 0 ||
            fstatat(dirfd(folder), each->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            (status.st_mtime < cutoff && unlinkat(dirfd(folder), each->d_name, 0) == 0))
            continue;
        usage.bytes += (size_t)status.st_size;
        if (status.st_mtime < usage.oldest) usage.oldest = status.st_mtime;
    }
    closedir(folder);
    return usage;
}

/* Each step removes the older half of the time that the files span. */
static void prune(const char *folder) {
    FolderUsage usage = sweep(folder, 0);
    for (int step = 0; step < PRUNING_STEPS && usage.bytes > MOST_FOLDER_BYTES; step++)
        usage = sweep(folder, usage.oldest + (time(NULL) - usage.oldest) / 2 + 1);
}

static void write_file(const char *path, const unsigned char *content, size_t bytes) {
    char temporary[PATH_MAX];
    if (!fits(snprintf(temporary, sizeof temporary, "%s.XXXXXX", path))) return;
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0) return;
    bool is_written = write(file, content, bytes) == (ssize_t)bytes;
    if (close(file) != 0 || !is_written || rename(temporary, path) != 0) unlink(temporary);
}

static void write_entry(const CacheEntry *entry, cl_program program) {
    size_t bytes = 0;
    if (opencl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL) || !bytes) return;
    bytes += entry->key_bytes;
    unsigned char *content =
        bytes + sizeof(uint64_t) <= LARGEST_FILE ? malloc(bytes + sizeof(uint64_t)) : NULL;
    if (!content) return;
    void *binary = mempcpy(content, entry->key, entry->key_bytes);
    if (opencl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL) ==
        CL_SUCCESS) {
        const uint64_t checksum = hash_bytes(HASH_START, content, bytes);
        memcpy(content + bytes, &checksum, sizeof checksum);
        prune(entry->folder);
        write_file(entry->path, content, bytes + sizeof checksum);
    }
    free(content);
}

/* The folder is tried first, since asking the driver for a binary can take as long as the build did. */
void binary_cache_store(const OpenclContext *cl, const char *source, const char *options,
                        cl_program program) {
    CacheEntry entry;
    if (!find_entry(&entry, cl, source, options)) return;
    if (make_writable(entry.folder)) write_entry(&entry, program);
    free(entry.key);
}
