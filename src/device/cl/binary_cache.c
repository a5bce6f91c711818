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

static bool find_entry(CacheEntry *entry, const CacheKey *key) {
    const DeviceInfo *info = key->info;
    if (!find_folder(entry->folder)) return false;
    int length =
        asprintf(&entry->key, "Gears kernel 1\n%s\n%s\n%s\n%s\n%zu %s\n%s", info->platform_name, info->name,
                 info->version, info->driver_version, strlen(key->options), key->options, key->source);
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

unsigned char *binary_cache_load(const CacheKey *key, size_t *bytes) {
    CacheEntry entry;
    if (!find_entry(&entry, key)) return NULL;
    unsigned char *content = read_file(entry.path, bytes);
    bool is_found = content && is_intact(&entry, content, *bytes);
    free(entry.key);
    if (!is_found) {
        free(content);
        return NULL;
    }
    *bytes -= entry.key_bytes + sizeof(uint64_t);
    return memmove(content, content + entry.key_bytes, *bytes);
}

/* ---- Writing ---- */

bool binary_cache_is_writable(void) {
    char folder[PATH_MAX];
    if (!find_folder(folder)) return false;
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

static bool write_all(int file, const void *memory, size_t bytes) {
    return write(file, memory, bytes) == (ssize_t)bytes;
}

static void write_entry(const CacheEntry *entry, const unsigned char *binary, size_t bytes) {
    char temporary[PATH_MAX];
    int file = fits(snprintf(temporary, sizeof temporary, "%s.XXXXXX", entry->path))
                   ? mkostemp(temporary, O_CLOEXEC)
                   : -1;
    if (file < 0) return;
    uint64_t checksum = hash_bytes(hash_bytes(HASH_START, entry->key, entry->key_bytes), binary, bytes);
    bool is_written = write_all(file, entry->key, entry->key_bytes) && write_all(file, binary, bytes) &&
                      write_all(file, &checksum, sizeof checksum);
    if (close(file) != 0 || !is_written || rename(temporary, entry->path) != 0) unlink(temporary);
}

void binary_cache_store(const CacheKey *key, const unsigned char *binary, size_t bytes) {
    CacheEntry entry;
    if (!find_entry(&entry, key)) return;
    prune(entry.folder);
    if (entry.key_bytes + bytes + sizeof(uint64_t) <= LARGEST_FILE) write_entry(&entry, binary, bytes);
    free(entry.key);
}
