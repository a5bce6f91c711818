/* Fork and join for generated code. Programs do not call it themselves.
 *
 * A *spawn* is a call that its function will *sync* before it returns. It is written on the thread's own
 * stack of spawns with no atomic operation, and the sync makes it a direct call, unless it has been *shared*:
 * turned into a task. Only the owner shares, oldest first, when a worker with nothing to steal has asked it
 * to by clearing `limit`. All spawns below `looked_at` may be shared, and none from there on is. */
#ifndef GEARS_SPAWN_H
#define GEARS_SPAWN_H

#include "gears_context.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { GEARS_SPAWN_TAKEN = 1, GEARS_SPAWN_SHARED = 2, GEARS_SPAWN_FLAGS = 3 };
enum { GEARS_MOST_QUICK_SPAWN_BYTES = 4096 };

/* The first member of a struct of the arguments, whose size is a multiple of 16. */
typedef struct gears_spawn {
    size_t state; /* the address of its kind, and GEARS_SPAWN_* */
    void *task;   /* if it is shared */
} __attribute__((may_alias, aligned(16))) gears_spawn;

/* Room for a shared spawn's own copy of a reducer. These end the struct. */
typedef struct gears_spawn_copy {
    char elements[32];
    void *into;
} __attribute__((may_alias, aligned(16))) gears_spawn_copy;

typedef struct gears_spawn_kind {
    void (*run)(const gears_spawn *spawn); /* it reads all the members before it spawns again */
    size_t size;
    gears_site site;
    /* What it runs as if shared: a gear with the stub gears_run_spawn, and a pointer as its values. */
    const gears_gear *task;
    const gears_gear *reducing; /* a gear with reducers, whose views follow the gears_spawn; or NULL */
    int is_recursive;           /* any other is shared at once, or if it has proved cheap run at once */
} gears_spawn_kind;

typedef struct gears_spawn_stack {
    char *top, *limit, *looked_at;
    char *floor; /* of the C stack, for the direct form of a gear */
} gears_spawn_stack;

GEARS_API extern __thread gears_spawn_stack gears_spawns __attribute__((tls_model("initial-exec")));

GEARS_API void gears_run_spawn(const gears_context *context);

/* The stub for a spawn whose data gears may outlast it, and so go to its function's gear at the sync. Its
 * struct has a pointer for those, after the gears_spawn. */
GEARS_API void gears_run_making_spawn(const gears_context *context);

/* `base` is what `top` was as the function began. These two give its new value. The first copies the spawn,
 * and claims `arguments`, if there are any, for the task's data parameters. Either may sync, and after a
 * failure leave the gear or end the process as a touch does. */
GEARS_API char *gears_spawn_slowly(char *base, const gears_spawn *spawn, const gears_argument *arguments);
GEARS_API char *gears_sync_slowly(char *base);

/* `gears_wait();` after a sync. With no task to wait for, it leaves the spawns of the function's callers
 * alone. */
GEARS_API int gears_wait_after_sync(void);

/* Whether a recursive spawn of up to GEARS_MOST_QUICK_SPAWN_BYTES may simply be written at `top`. */
static __inline__ __attribute__((always_inline)) int gears_may_spawn_quickly(void) {
    return (int)__builtin_expect(
        (size_t)gears_spawns.top < (size_t)__atomic_load_n(&gears_spawns.limit, __ATOMIC_RELAXED), 1);
}

static __inline__ __attribute__((always_inline)) const gears_spawn_kind *
gears_kind_of_spawn(const gears_spawn *spawn) {
    return (const gears_spawn_kind *)(spawn->state & ~(size_t)GEARS_SPAWN_FLAGS);
}

/* For a function that has at most one spawn outstanding: pops it, if there is one and it is private. */
static __inline__ __attribute__((always_inline)) int gears_takes_only(char *base) {
    if (__builtin_expect(gears_spawns.top == base || (size_t)base < (size_t)gears_spawns.looked_at, 0))
        return 0;
    gears_spawns.top = base;
    return 1;
}

/* Its whole sync, given its kind. */
static __inline__ __attribute__((always_inline)) char *gears_sync_one(char *base,
                                                                      const gears_spawn_kind *kind) {
    if (gears_spawns.top == base) return base;
    if (__builtin_expect((size_t)base < (size_t)gears_spawns.looked_at, 0)) return gears_sync_slowly(base);
    gears_spawns.top = base;
    kind->run((const gears_spawn *)(void *)base);
    return base;
}

/* Runs the function's spawns in the order in which they were made. `only` is their kind if all have the same
 * one, and otherwise NULL. */
static __inline__ __attribute__((always_inline)) char *gears_sync(char *base, const gears_spawn_kind *only) {
    char *const end = gears_spawns.top;
    char *at = base;
    if (at == end) return base;
    while ((size_t)base >= (size_t)gears_spawns.looked_at) {
        gears_spawn *const spawn = (gears_spawn *)(void *)at;
        const gears_spawn_kind *kind;
        if (at == end) return gears_spawns.top = base;
        if (at != base && !gears_may_spawn_quickly()) break;
        kind = only ? only : gears_kind_of_spawn(spawn);
        spawn->state = (size_t)kind | GEARS_SPAWN_TAKEN;
        at += kind->size;
        kind->run(spawn);
    }
    return gears_sync_slowly(base);
}

/* ---- A loop that its starter waits for ---- */

/* As a par goto with `iterate`, but it returns once that task has finished. A failure leaves the gear or ends
 * the process, as in a touch. It keeps errno. */
GEARS_API void gears_run_loop(const gears_request *request);

/* Gives a data gear, of which the section [part[0]:part[1]] is the `bytes` from `address`, or all that
 * follows it if they are (size_t)-1. If part[2] is set, the caller must wrap part[1] elements instead. */
GEARS_API void *gears_lend(size_t address, size_t size, size_t bytes, size_t *part, const char *name,
                           const char *file, int line);

/* The place that the running gear was started on. A __gpu gear that asks runs on the host, and starts its
 * loops there. */
GEARS_API gears_place gears_own_place(void);

/* ---- The direct form of a recursion of gears, in which each par goto is a spawn ---- */

GEARS_API int gears_may_run_directly(const gears_context *context);

static __inline__ __attribute__((always_inline)) int gears_has_stack(void) {
    return (int)__builtin_expect((size_t)__builtin_frame_address(0) > (size_t)gears_spawns.floor, 1);
}

/* Waits for a task that runs the gear, and all below it, in the ordinary form, which needs no deep stack. */
GEARS_API void gears_run_as_task(const gears_gear *gear, const gears_view *views, const void *values);

/* A `new` that lasts until gears_end_made. `mark` starts as 0. On an error this and the next leave the gear.
 */
GEARS_API void *gears_make_for_now(size_t *mark, size_t size, size_t alignment, size_t count,
                                   const char *file, int line);
GEARS_API __attribute__((cold, noreturn)) void gears_refuse_section(const char *subject, size_t first,
                                                                    size_t count, size_t element_size,
                                                                    size_t bytes, const char *file, int line);

GEARS_API void gears_end_made_since(size_t mark);
static __inline__ __attribute__((always_inline)) void gears_end_made(const size_t *mark) {
    if (*mark) gears_end_made_since(*mark);
}

/* ---- Whether an address was given to a spawn ---- */

enum { GEARS_MOST_SEARCHED_SPAWNS = 512 };

static __inline__ __attribute__((always_inline)) int gears_windows_meet(gears_window a, gears_window b) {
    return a.first < b.first + b.bytes && b.first < a.first + a.bytes;
}

/* The least window that holds both. */
static __inline__ __attribute__((always_inline)) gears_window gears_window_round(gears_window a,
                                                                                 gears_window b) {
    const size_t a_end = a.first + a.bytes, b_end = b.first + b.bytes;
    if (b.first < a.first) a.first = b.first;
    a.bytes = (a_end > b_end ? a_end : b_end) - a.first;
    return a;
}

/* Whether one of the function's spawns of this kind has, at `offset`, a window that meets `used`. It says yes
 * if there are too many to search, since the sync that follows keeps the time linear; and for a function that
 * began before its thread had a stack of spawns. */
static __inline__ int gears_was_given(const char *base, const gears_spawn_kind *kind, size_t offset,
                                      gears_window used) {
    int left = GEARS_MOST_SEARCHED_SPAWNS;
    if (!base) return 1;
    while (base < gears_spawns.top) {
        const gears_spawn_kind *const own = gears_kind_of_spawn((const gears_spawn *)(const void *)base);
        if (!left--) return 1;
        if (own == kind && gears_windows_meet(*(const gears_window *)(const void *)(base + offset), used))
            return 1;
        base += own->size;
    }
    return 0;
}

#ifdef __cplusplus
}
#endif

#endif
