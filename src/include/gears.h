/* The Gears API, for .gear, C and C++ files. docs/api.md is its manual. */
#ifndef GEARS_H
#define GEARS_H

#include "gears_context.h"
#ifdef GEARS_GENERATOR
#include "gears_memory.h"
#include "gears_spawn.h"
#endif

#define GEARS_VERSION "0.1.0"

/* It rises, and the soname with it, when compiled programs would no longer work with the library. */
#define GEARS_ABI 1

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The runtime. It starts on first use. ---- */

/* Blocks until the tasks of this gear or thread are finished. Returns 0 or a gears_status. */
GEARS_API int gears_wait(void);

/* Waits as gears_wait does, then stops every thread of the runtime. The next use starts it again. */
GEARS_API int gears_shutdown(void);

GEARS_API __attribute__((noreturn)) void gears_exit(int status);

/* The message of this thread's latest error. */
GEARS_API const char *gears_error(void);

/* Overrides GEARS_WORKERS. An error once a task has been started. */
GEARS_API int gears_set_workers(int count);
GEARS_API int gears_worker_count(void);

/* The worker that runs the caller, or -1 on any other thread; a task may run on the one that starts it. */
GEARS_API int gears_current_worker(void);
GEARS_API gears_place gears_worker(size_t number);

/* Starts the OpenCL device. NULL if there is none, and gears_error says why. */
GEARS_API const char *gears_device_name(void);

/* Between these calls this thread may yet supply what tasks wait for, so no stall is reported. */
GEARS_API void gears_supplier_begin(void);
GEARS_API void gears_supplier_end(void);

/* On standard error, as SIGUSR1 does. Any thread or signal handler may call. */
GEARS_API void gears_print_wait_list(void);

/* ---- Inside a gear ---- */

GEARS_API size_t gears_index(int dimension);

/* Fails the running task. In a .gear file it also ends the body; in C, return after it. */
GEARS_API __attribute__((format(printf, 1, 2))) void gears_fail(const char *format, ...);

/* In an on_failure or finally gear, the message of the failure; otherwise NULL. */
GEARS_API const char *gears_failure(void);

/* ---- Data gears. Calls that return an int return 0 or a gears_status. ---- */

#define gears_new(type, count)                                                                               \
    ((type *)gears_new_at(sizeof(type), __alignof__(type), GEARS_KIND_OF((type *)0), count, 0, GEARS_HERE))
#define gears_new_pending(type, count)                                                                       \
    ((type *)gears_new_at(sizeof(type), __alignof__(type), GEARS_KIND_OF((type *)0), count, 1, GEARS_HERE))
#define gears_wrap(p, count)                                                                                 \
    ((__typeof__(&*(p)))gears_wrap_at(p, sizeof *(p), GEARS_KIND_OF(p), count, GEARS_HERE))
#define gears_keep(p) gears_keep_at(p, GEARS_HERE)
#define gears_release(p) gears_release_at(p, GEARS_HERE)
#define gears_own(owner, p) gears_own_at(owner, p, GEARS_HERE)
#define gears_put(key, p) gears_put_at(key, p, GEARS_HERE)
#define gears_update(key, p) gears_update_at(key, p, GEARS_HERE)

/* In a .gear file the generator translates this, since a parameter's name means its own section. */
#ifndef GEARS_GENERATOR
#define gears_count(p) (gears_bytes_at(p, GEARS_HERE) / sizeof *(p))
#endif

/* In a gear's own body: a promise that its task writes all of the `out` parameter p, or fails, and reads none
 * of the old contents. Those then need not move. It is for what the generator cannot see. */
static __inline__ void gears_overwrites(const volatile void *p) { (void)p; }

/* A data gear of the file's bytes. Writes stay private. NULL on failure, with errno and gears_error set. */
GEARS_API void *gears_map_file(const char *path);

/* ---- Tasks from plain C functions ---- */

/* The description of one task. A setter's mistake is remembered, and gears_plan_start returns it. */
typedef struct gears_plan gears_plan;

/* `data` has the plan's data gears, sections and blocks, in the order given. `parameters` is a copy, or NULL.
 */
typedef void gears_function(const gears_view *data, const void *parameters);

/* `failure` is NULL if the task succeeded, and otherwise says why it failed or was cancelled. */
typedef void gears_callback(void *argument, const char *failure);

enum { GEARS_MOST_PARAMETER_BYTES = 1024 };

/* Texts given to a plan must last until it is started. If memory runs out the plan is NULL, which the
 * other calls accept. */
#define gears_plan_new(name, function) gears_plan_new_at(name, function, GEARS_HERE)

/* Each adds a data gear, or part of one. The mode is GEARS_IN or a later gears_mode. */
#define gears_plan_data(plan, mode, p) gears_plan_data_of(plan, mode, p, sizeof *(p), GEARS_KIND_OF(p))
#define gears_plan_section(plan, mode, p, first, count)                                                      \
    gears_plan_section_of(plan, mode, p, sizeof *(p), GEARS_KIND_OF(p), first, count)

/* Each adds a block of the array whose first element is at p. Its rows have `length` elements, and its planes
 * `height` rows. */
#define gears_plan_block(plan, mode, p, length, y, rows, x, columns)                                         \
    gears_plan_block_of(plan, mode, p, sizeof *(p), GEARS_KIND_OF(p), 2, 0, length, 0, 0, y, rows, x, columns)
#define gears_plan_block3(plan, mode, p, height, length, z, planes, y, rows, x, columns)                     \
    gears_plan_block_of(plan, mode, p, sizeof *(p), GEARS_KIND_OF(p), 3, height, length, z, planes, y, rows, \
                        x, columns)

/* Copies the bytes now. */
GEARS_API void gears_plan_parameters(gears_plan *plan, const void *parameters, size_t bytes);

/* Adds a task to wait for. */
GEARS_API void gears_plan_after(gears_plan *plan, gears_task task);

GEARS_API void gears_plan_on(gears_plan *plan, gears_place place);
GEARS_API void gears_plan_iterate(gears_plan *plan, size_t nx, size_t ny, size_t nz);
GEARS_API void gears_plan_priority(gears_plan *plan, int priority);

/* The callback runs once, when the task and all that it started have ended, however they ended. */
GEARS_API void gears_plan_finally(gears_plan *plan, gears_callback *callback, void *argument);

/* The task's form for a device: OpenCL C 1.2 that defines
 *   void function(const ulong index[3], global T *data0, ulong count0, ..., const P *parameters)
 * with a pointer and a count for each data gear, and the last only if the plan has parameters. */
GEARS_API void gears_plan_opencl(gears_plan *plan, const char *source, const char *function);

/* Starts the task, and always frees the plan. `task` may be NULL. Returns 0 or a gears_status. */
GEARS_API int gears_plan_start(gears_plan *plan, gears_task *task);

/* For a plan that will not be started. */
GEARS_API void gears_plan_free(gears_plan *plan);

/* ---- Starting the gears of a .gear file from C, through the header that gears-cc --header writes ---- */

/* The clauses of a par goto. All zeros, like NULL, means none. */
typedef struct gears_options {
    size_t iterate[3];
    int dimensions; /* of `iterate`; 0 runs the gear once */
    gears_place place;
    int priority;
    const gears_task *after;
    size_t after_count;
} gears_options;

/* ---- Used by the macros above, and by those headers ---- */

/* Replaces a gears_wait() whose value a .gear file discards. It returns only if no task failed. */
GEARS_API int gears_wait_or_fail(void);

/* In a .gear file exit goes through here, so that exit(0) waits for tasks before any exit handler runs. */
GEARS_API __attribute__((noreturn)) void gears_c_exit(int status);
#ifdef GEARS_GENERATOR
extern void exit(int status) __asm__("gears_c_exit") __attribute__((noreturn));
#endif

GEARS_API gears_task gears_start(const gears_gear *gear, const gears_site *site,
                                 const gears_argument *arguments, const void *values,
                                 const gears_options *options);

/* Each object announces itself as it is loaded, and one of another GEARS_ABI ends the process with a message.
 * The runtime's threads and records point into the shared object that holds `code`, so dlclose leaves that
 * loaded. */
GEARS_API __attribute__((weak)) void gears_announce(int abi, const char *file, void (*code)(void));
#ifndef gears_base_file /* gears-cc defines it, since clang's is "<built-in>" in an -include header */
#define gears_base_file __BASE_FILE__
#endif
__attribute__((constructor)) static void gears_on_load(void) {
#if defined(__PIC__) && !defined(__PIE__)
    if (gears_announce) gears_announce(GEARS_ABI, gears_base_file, gears_on_load);
#else
    if (gears_announce) gears_announce(GEARS_ABI, gears_base_file, NULL);
#endif
}

#define GEARS_HERE __FILE__, __LINE__

#ifdef __cplusplus
extern "C++" {
/* clang-format off */
template <typename T> struct gears_kind_of { static const gears_kind kind = GEARS_KIND_UNKNOWN; };
template <typename T> struct gears_kind_of<const T> : gears_kind_of<T> {};
#define GEARS_HAS_KIND(T, value) template <> struct gears_kind_of<T> { static const gears_kind kind = (value); };
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define GEARS_IS_INTEGER(T) \
    GEARS_HAS_KIND(signed T, GEARS_KIND_SIGNED) GEARS_HAS_KIND(unsigned T, GEARS_KIND_UNSIGNED)
/* NOLINTEND(bugprone-macro-parentheses) */
GEARS_HAS_KIND(char, '\xff' < 0 ? GEARS_KIND_SIGNED : GEARS_KIND_UNSIGNED)
GEARS_IS_INTEGER(char) GEARS_IS_INTEGER(short) GEARS_IS_INTEGER(int) GEARS_IS_INTEGER(long)
GEARS_IS_INTEGER(long long)
GEARS_HAS_KIND(float, GEARS_KIND_FLOATING) GEARS_HAS_KIND(double, GEARS_KIND_FLOATING)
GEARS_HAS_KIND(long double, GEARS_KIND_FLOATING) GEARS_HAS_KIND(bool, GEARS_KIND_BOOL)
#undef GEARS_IS_INTEGER
#undef GEARS_HAS_KIND
/* clang-format on */
}
#define GEARS_KIND_OF(p) (gears_kind_of<__typeof__(*(p))>::kind)
#else
/* clang-format off */
#define GEARS_KIND_OF(p) (__extension__ _Generic(*(p),                                                       \
    char: (char)-1 < 0 ? GEARS_KIND_SIGNED : GEARS_KIND_UNSIGNED,                                            \
    signed char: GEARS_KIND_SIGNED, short: GEARS_KIND_SIGNED, int: GEARS_KIND_SIGNED,                        \
    long: GEARS_KIND_SIGNED, long long: GEARS_KIND_SIGNED,                                                   \
    unsigned char: GEARS_KIND_UNSIGNED, unsigned short: GEARS_KIND_UNSIGNED, unsigned: GEARS_KIND_UNSIGNED,  \
    unsigned long: GEARS_KIND_UNSIGNED, unsigned long long: GEARS_KIND_UNSIGNED,                             \
    float: GEARS_KIND_FLOATING, double: GEARS_KIND_FLOATING, long double: GEARS_KIND_FLOATING,               \
    _Bool: GEARS_KIND_BOOL, default: GEARS_KIND_OTHER))
/* clang-format on */
#endif

GEARS_API void *gears_new_at(size_t size, size_t alignment, gears_kind kind, size_t count, int is_pending,
                             const char *file, int line);
/* Without this gcc warns of a wrap of memory that is not yet written. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
__attribute__((access(none, 1)))
#endif
GEARS_API void *
gears_wrap_at(const void *memory, size_t size, gears_kind kind, size_t count, const char *file, int line);
GEARS_API gears_plan *gears_plan_new_at(const char *name, gears_function *function, const char *file,
                                        int line);
GEARS_API void gears_plan_data_of(gears_plan *plan, gears_mode mode, const void *address, size_t size,
                                  gears_kind kind);
GEARS_API void gears_plan_block_of(gears_plan *plan, gears_mode mode, const void *address, size_t size,
                                   gears_kind kind, int dimensions, size_t height, size_t length, size_t z,
                                   size_t planes, size_t y, size_t rows, size_t x, size_t columns);
GEARS_API void gears_plan_section_of(gears_plan *plan, gears_mode mode, const void *address, size_t size,
                                     gears_kind kind, size_t first, size_t count);
GEARS_API int gears_keep_at(const void *address, const char *file, int line);
GEARS_API int gears_release_at(const void *address, const char *file, int line);
GEARS_API int gears_own_at(const void *owner, const void *address, const char *file, int line);
GEARS_API int gears_put_at(const char *key, const void *address, const char *file, int line);
GEARS_API int gears_update_at(const char *key, const void *address, const char *file, int line);

#ifdef __cplusplus
}
#endif

#endif
