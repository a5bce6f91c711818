#include "inject.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    atomic_long calls, nth;
    atomic_bool persists, has_struck;
} faults[RESOURCES];

static struct {
    atomic_bool is_armed;
    _Atomic(const void *) failed[64]; /* return addresses */
} sites;

static atomic_long live_blocks;
static bool announces;

void inject(Resource resource, long nth, bool persists) {
    if (resource == MEMORY) sites.is_armed = false;
    faults[resource].nth = 0;
    faults[resource].calls = 0;
    faults[resource].persists = persists;
    faults[resource].has_struck = false;
    faults[resource].nth = nth;
}

void inject_at_new_site(void) {
    inject(MEMORY, 0, false);
    sites.is_armed = true;
}

bool inject_has_struck(Resource resource) { return faults[resource].has_struck; }
long inject_live_blocks(void) { return live_blocks; }

__attribute__((constructor)) static void read_environment(void) {
    const char *text = getenv("INJECT");
    if (!text) return;
    announces = true;
    inject(*text == 't' ? THREADS : MEMORY, strtol(strchr(text, ' '), NULL, 10), strstr(text, "always"));
}

static bool is_due_by_count(Resource resource) {
    const long call = ++faults[resource].calls, nth = faults[resource].nth;
    return nth && (call == nth || (call > nth && faults[resource].persists));
}

static bool is_due_by_site(const void *site) {
    if (!sites.is_armed) return false;
    size_t count = 0;
    for (; sites.failed[count]; count++)
        if (sites.failed[count] == site) return false;
    if (!atomic_exchange(&sites.is_armed, false)) return false;
    sites.failed[count] = site;
    return true;
}

static bool fails(Resource resource, const void *site) {
    if (!is_due_by_count(resource) && !(resource == MEMORY && is_due_by_site(site))) return false;
    static const char mark[] = "[fault]\n";
    if (!atomic_exchange(&faults[resource].has_struck, true) && announces)
        (void)!write(STDERR_FILENO, mark, strlen(mark));
    errno = ENOMEM;
    return true;
}

static void *counted(void *block) {
    live_blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(name, Result, parameters, arguments, resource, failure, filter)                                 \
    Result __real_##name parameters;                                                                         \
    Result __wrap_##name parameters {                                                                        \
        return fails(resource, __builtin_return_address(0)) ? failure : filter(__real_##name arguments);     \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* clang-format off */
WRAP(malloc, void *, (size_t bytes), (bytes), MEMORY, NULL, counted)
WRAP(calloc, void *, (size_t count, size_t size), (count, size), MEMORY, NULL, counted)
WRAP(aligned_alloc, void *, (size_t alignment, size_t bytes), (alignment, bytes), MEMORY, NULL, counted)
WRAP(strdup, char *, (const char *text), (text), MEMORY, NULL, counted)
WRAP(mmap, void *, (void *at, size_t bytes, int access, int flags, int file, off_t offset),
     (at, bytes, access, flags, file, offset), MEMORY, MAP_FAILED, )

/* The C library allocates in these. */
WRAP(fopen, FILE *, (const char *path, const char *mode), (path, mode), MEMORY, NULL, )
WRAP(pthread_getattr_np, int, (pthread_t thread, pthread_attr_t *into), (thread, into), MEMORY, ENOMEM, )
WRAP(pthread_setspecific, int, (pthread_key_t key, const void *value), (key, value), MEMORY, ENOMEM, )

WRAP(pthread_create, int, (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *argument),
     (thread, how, run, argument), THREADS, EAGAIN, )
/* clang-format on */

void *__real_realloc(void *block, size_t bytes);
void *__wrap_realloc(void *block, size_t bytes) {
    if (fails(MEMORY, __builtin_return_address(0))) return NULL;
    return block ? __real_realloc(block, bytes) : counted(__real_realloc(NULL, bytes));
}

void __real_free(void *block);
void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}
