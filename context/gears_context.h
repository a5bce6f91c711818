/* The one header that generated code uses. Programs do not call it themselves.
 * Generated code is compiled after preprocessing, so nothing that it needs is a macro. */
#ifndef GEARS_CONTEXT_H
#define GEARS_CONTEXT_H

#include "gears_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A place in the program. It has static storage. */
typedef struct gears_site {
    const char *file;
    int line;
} gears_site;

/* ---- What a stub sees ---- */

typedef struct gears_view {
    void *address; /* for a reducer, its private copy */
    size_t bytes;  /* of a block, from its first element to the end of its last */
} gears_view;

/* How many elements of the size `inner` a view has in each of its elements of the size `outer`. That is 0 for
 * the first dimension. It has no branch, so that compilers move it out of a loop's test. */
static __inline__ __attribute__((always_inline)) size_t gears_extent_of(size_t bytes, size_t outer,
                                                                        size_t inner) {
    return ((bytes - 1) % (outer - !outer) / (inner + !inner) + 1) * (bytes != 0);
}

typedef struct gears_context {
    const gears_gear *gear;
    const gears_view *data; /* one for each data parameter, in order */
    const void *values;     /* a struct of the other parameters, in order; not aligned, so copy it out */
} gears_context;

/* The indices first <= x < end of the row (y, z). */
typedef struct gears_row {
    size_t first, end, y, z;
    /* A bit for each gears_fold whose view is a private copy, and for each that must be atomic. */
    unsigned long copied_folds, atomic_folds;
    int is_alone; /* one thread runs the loop, so those may be plain */
} gears_row;

typedef void gears_row_stub(const gears_context *context, const gears_row *row);

/* What gears_index gives outside a gear's own body. A row stub keeps it current if anything may ask. */
GEARS_API size_t *gears_index_storage(void);

/* ---- How a gear is described ---- */

/* `count` numbers in a row, from `offset` in an element, that one operation folds into. */
typedef struct gears_fold_member {
    size_t offset, count, size;
    gears_kind kind;
    gears_mode operation;
} gears_fold_member;

/* How elements fold: member by member, or by reduce(combine, identity), which has the rest. */
typedef struct gears_reduction {
    size_t element_size;
    const gears_fold_member *members;
    unsigned member_count;
    size_t alignment;
    const char *name; /* equal in every file */
    void (*identity)(void *element);
    void (*combine)(void *into, const void *from, size_t count);
} gears_reduction;

typedef struct gears_parameter {
    const char *name;
    gears_mode mode;
    int is_passed;
    size_t offset;   /* of a value or continuation, in the values struct */
    gears_type type; /* of a data gear's element (void: size 1, unknown kind), or of the value */
    const gears_reduction *reduction; /* of a reducer, unless its element is one number */
} gears_parameter;

/* Before main: gives a reduce(combine, identity) its mode, GEARS_REDUCE_CUSTOM or one above. */
GEARS_API void gears_register_reducer(gears_parameter *parameter);

/* Memory that an iterated gear folds into, and that is no `reduce` parameter. */
typedef struct gears_fold {
    unsigned view;     /* in a context's data: its parameter's, or else the next after all those */
    int lacks_atomics; /* it ignores its bit in `atomic_folds` */
    /* If it is no data gear and may have copies: a variable, or so many bytes behind the value with the
     * number `pointer`, from 1. */
    gears_view memory;
    unsigned pointer;
    const gears_reduction *reduction; /* NULL if it may not */
} gears_fold;

/* What the indices of a gear have in common. */
typedef struct gears_loop {
    const gears_fold *folds;
    unsigned fold_count;
    unsigned long usual_copies; /* the folds that its fastest loop, and its kernel, expect to have copies */
    /* Gives a bit for each fold in which every index has its own elements. For one that touches a single
     * element, it sets only_elements[view]. It reads no address. NULL if it would find neither. */
    unsigned long (*survey)(size_t *only_elements, const gears_context *context, const size_t *extent);
    size_t least_block;       /* how many indices are worth a copy of a floating reducer */
    const char *shared_write; /* why it cannot have several indices, or NULL */
} gears_loop;

enum {
    GEARS_KERNEL_DOUBLE = 1,      /* uses double */
    GEARS_KERNEL_FLOAT = 2,       /* uses float, so needs denormals and round to nearest */
    GEARS_KERNEL_FLOAT_DIVIDE = 4 /* uses float / or sqrt, which must be correctly rounded */
};

/* A place at which a kernel can fail: a subscript, or else a gears_fail or an assert. */
typedef struct gears_check {
    gears_site site;
    int is_subscript, is_write;
    int counts_bytes; /* the kernel reports an offset in bytes, and not an element */
} gears_check;

typedef void gears_printer(void *text, const char *format, ...);

/* OpenCL C 1.2 source. kernels/arguments.h lists the arguments of its kernels. The values are one struct,
 * padded to a multiple of 8 bytes.
 * gears_each strides over the indices, so it is right for any global size in 1 to 3 dimensions.
 * For a reducer, `buffer + offset` holds one private copy of `count` elements for each work-item,
 * one after another by linear global id.
 * gears_wide exists if `width` is not 0. A work-item runs up to that many indices of a row, so the first
 * global size must be at least nx / width, rounded up; it strides over y and z. It may be used when each data
 * parameter whose bit is in `wide_parameters` overlaps no other, unless both only read.
 *
 * A hand-written variant has an `entry`. That kernel takes each value as an argument of its own. It runs in
 * work-groups of `group`, over the indices rounded up to whole groups.
 *
 * With a `host` there is no source: that __gpu(host) gear, which has the same parameters, is the device form.
 */
typedef struct gears_kernel {
    const char *source;
    unsigned needs; /* GEARS_KERNEL_* */
    unsigned width;
    unsigned long wide_parameters;
    unsigned long row_parameters; /* a bit for each that has rows, and is given its bytes for a count */
    const char *entry;
    size_t group[3];
    const gears_gear *host;
    int is_exact; /* the host and a device give the same bits, so a loop may be divided between them */
    /* For a kernel that can fail. Subscripts that a launch may prove safe are checked only if it is built
     * with GEARS_CHECKS_ALL. */
    const gears_check *checks;
    void (*write_reason)(size_t check, const unsigned long *details, gears_printer *print, void *text);
    unsigned record_words;
    int has_provable_checks, has_other_checks;
} gears_kernel;

enum {
    GEARS_GEAR_WAITS = 1,          /* may call gears_wait, as far as its file shows */
    GEARS_GEAR_STARTS = 2,         /* may run a par goto, as far as its file shows */
    GEARS_GEAR_ONLY_COMPUTES = 4,  /* never calls the runtime, so its stub needs no more than a context */
    GEARS_GEAR_DRIVES_DEVICE = 8,  /* __gpu(host): it is its own kernel's `host`, and has no CPU form */
    GEARS_GEAR_CALLS_UNKNOWN = 16, /* may set the floating-point mode, or wait in another file */
    GEARS_GEAR_RUNS_IN_STEP = 32,  /* its row stub is much faster on blocks of 64 indices */
    GEARS_GEAR_UNWINDS = 64,       /* the runtime may have to end its body from within a call, as on poison */
    GEARS_GEAR_GIVES_LOCALS = 128, /* it may give a task the address of a local */
    GEARS_GEAR_TAKES = 256         /* may start a task with a take or a peek */
};

/* What the runtime may ask about a launch. The answer to all but the first has a bit for each data parameter.
 * A 0 says only that the generator could not show it. */
typedef enum gears_question {
    GEARS_ASK_IN_BOUNDS,    /* whether the subscripts that a launch may prove are all safe */
    GEARS_ASK_WRITTEN,      /* an `out` is written whole, and its old contents are not read */
    GEARS_ASK_OWN_ELEMENTS, /* no index writes what another touches through this parameter */
    GEARS_ASK_ELEMENTWISE,  /* index i touches only element i */
    GEARS_ASK_ROWS          /* its subscript does not wrap along a row, which gears_wide needs */
} gears_question;

typedef struct gears_sweep_access {
    gears_site site;
    unsigned parameter; /* among the data parameters */
    int is_read, is_write;
    unsigned varies; /* a bit for each dimension on which what it stores depends */
    unsigned family; /* accesses with the same one, other than 0, may meet */
} gears_sweep_access;

/* An access that every index from `low` to `high` makes: `size` bytes, at `start` plus each index times its
 * stride. */
typedef struct gears_sweep {
    gears_sweep_access access;
    long start, size, strides[3], low[3], high[3];
} gears_sweep;

enum { GEARS_MOST_SWEEPS = 16 };

struct gears_gear {
    const char *name;
    gears_site site;
    void (*stub)(const gears_context *context);
    void (*row_stub)(const gears_context *context, const gears_row *row); /* NULL if it cannot iterate */
    const gears_kernel *kernel;                                           /* NULL unless __gpu */
    const gears_loop *loop;                        /* NULL if there is nothing to say */
    const gears_parameter *parameters;             /* all of them, in order */
    const gears_parameter *const *data_parameters; /* those with a mode, in order */
    unsigned parameter_count, data_count, continuation_count;
    unsigned traits; /* GEARS_GEAR_* */
    size_t values_size;
    void **profile; /* one writable pointer, at first NULL, for the runtime's measurements */
    /* These may be NULL. They read no address, and take three extents from 1 to 2^56. */
    unsigned long (*footprints)(gears_question question, const gears_context *context, const size_t *extent);
    size_t (*list_sweeps)(gears_sweep *sweeps, const gears_context *context, const size_t *extent);
    /* For GEARS_CHECK: as row_stub, but it calls gears_record at each access. It may be NULL. */
    gears_row_stub *recording_row_stub;
    /* It may be NULL. Gives a row stub with fewer checks, if that is safe for all these indices; else NULL.
     */
    gears_row_stub *(*prove)(const size_t *first, const gears_context *context, const size_t *end);
};

enum { GEARS_MOST_DATA_PARAMETERS = 64 };

/* ---- How a gear is called ---- */

typedef enum gears_form {
    GEARS_WHOLE,
    GEARS_SECTION,
    GEARS_INNER_SECTION,
    GEARS_BLOCK,
    GEARS_BLOCK_BY_SPAN, /* from another rank: a section of bytes, whose cuts' sizes are the row and the plane
                          */
    GEARS_WRONG_ROWS,    /* the parameter's rows have the length `first`, and the array's `count` */
    GEARS_TAKE,
    GEARS_PEEK
} gears_form;

/* A block's range in one of the dimensions after the first. */
typedef struct gears_cut {
    size_t first, count, element_size, reach;
} gears_cut;

typedef struct gears_argument {
    const void *address; /* for a take or a peek, the key */
    gears_form form;
    /* If the argument names a data parameter of the running gear, 1 + its index in `data`; otherwise 0. It is
     * used only if the address agrees, so a shadowed name does no harm. */
    unsigned parameter;
    size_t first, count, element_size; /* of a section, or of a block's first dimension */
    size_t reach;          /* of an inner section or a block: where the one around it ends, or 0 */
    const gears_cut *cuts; /* of a block: two, and if it has only two dimensions the second is zeros */
} gears_argument;

/* Generated code sets only the fields that are read: clearing them all would cost more than the call. */
static __inline__ void gears_set_argument(gears_argument *argument, const void *address, gears_form form,
                                          unsigned parameter) {
    argument->address = address;
    argument->form = form;
    argument->parameter = parameter;
}

/* Narrows a section, or a block in one dimension. If that reaches outside, it gets a count that is sure to be
 * refused. */
static __inline__ void gears_cut_again(size_t *first, size_t *count, size_t *reach, size_t skip,
                                       size_t keep) {
    if (!*reach) *reach = *first + *count < *first ? (size_t)-1 : *first + *count;
    *count = *count == (size_t)-1 || skip > *count || keep > *count - skip ? (size_t)-1 : keep;
    *first = *first + skip < *first ? (size_t)-1 : *first + skip;
}

static __inline__ void gears_test_rows(gears_argument *argument, size_t wanted, size_t actual) {
    if (__builtin_expect(wanted == actual, 1)) return;
    argument->form = GEARS_WRONG_ROWS;
    argument->first = wanted;
    argument->count = actual;
}

enum {
    GEARS_LEASE_LOCAL = 1,       /* it may point into a watched local */
    GEARS_LEASE_HEAP = 2,        /* it may point into memory that the starter frees */
    GEARS_LEASE_READS_ONLY = 4,  /* only the starter's writes wait */
    GEARS_LEASE_SHARED = 8,      /* only the local's end waits */
    GEARS_LEASE_TO_THE_END = 16, /* it covers the rest of the local */
    GEARS_LEASE_INDIRECT = 32,   /* the task may reach any local that is watched with this flag */
    GEARS_LEASE_LINK = 64        /* it may point into a data gear, which the call then holds */
};

/* Plain pointers among a call's values. A list of these is static, and ends with one that has no flags. */
typedef struct gears_lease {
    size_t offset, span; /* where they are */
    size_t bytes;        /* that each covers; 0 for one element of its local */
    unsigned flags;      /* GEARS_LEASE_* */
} gears_lease;

/* A continuation parameter is a `const gears_continuation *`, and __exit is NULL. A caller describes a new
 * one in temporary storage; the runtime gives the callee a heap copy, with `is_lasting` set. */
typedef struct gears_continuation {
    const gears_gear *gear;
    unsigned open_count;             /* leading parameters, left for the goto */
    int is_lasting;                  /* 0 in generated code */
    const gears_argument *arguments; /* for the bound data parameters alone */
    const void *values;              /* the gear's whole values struct, with the bound members set */
    const gears_lease *leases;       /* or NULL */
} gears_continuation;

typedef struct gears_request gears_request;

typedef struct gears_clauses {
    int iterates;
    size_t extent[3]; /* 1 in the dimensions left out */
    gears_place place;
    int priority;
    const gears_task *after;
    size_t after_count;
    const gears_request *on_failure, *finally; /* par goto only */
    int is_named;                              /* the value of the par goto is used */
} gears_clauses;

/* With a continuation, `gear` is NULL, and `arguments` and `values` cover only its open parameters.
 * With neither, the target is __exit. A variable that holds no gear is passed as &gears_no_gear. */
struct gears_request {
    const gears_gear *gear;
    const gears_site *site;
    const gears_argument *arguments; /* one for each data parameter */
    const void *values;
    const gears_clauses *clauses; /* NULL if there are none */
    const gears_continuation *continuation;
    const gears_lease *leases; /* NULL if neither it nor its handlers and continuations have any */
};

GEARS_API extern const gears_gear gears_no_gear;

GEARS_API gears_task gears_par_goto(const gears_request *request);

/* The body returns straight after these two. */
GEARS_API void gears_goto(const gears_request *request);
GEARS_API void gears_join_goto(const gears_request *request);

/* Runs `__code main` and returns the program's exit status. */
GEARS_API int gears_run_main(const gears_request *request);

/* `new`. NULL means that the error is reported and the running gear has failed, so its body returns. */
GEARS_API void *gears_make(const gears_type *type, size_t count, int is_pending, const gears_site *site);

/* The size in bytes behind gears_count, for a pointer that is not a parameter's name. */
GEARS_API size_t gears_bytes_at(const void *address, const char *file, int line);

/* gears_fail and assert in a gear that is translated for a device, with the message that a device gives. An
 * `index` of (size_t)-1 stands for the runtime's. The second leaves the gear. */
GEARS_API void gears_fail_at(const char *file, int line, size_t index, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
GEARS_API void gears_fail_assert(size_t index, const char *condition, const char *file, unsigned line,
                                 const char *function) __attribute__((noreturn));

/* ---- Checking subscripts ---- */

/* The shape of an array of rows, or zeros. `sizes` are those of what one, two and three subscripts give. If a
 * block has only the start of each of the first two, `runs` has the bytes of that; otherwise 0. */
typedef struct gears_rows {
    size_t sizes[3], runs[2];
} gears_rows;

static __inline__ __attribute__((always_inline)) gears_rows gears_rows_of(size_t bytes, size_t first,
                                                                          size_t second, size_t third) {
    gears_rows rows;
    rows.sizes[0] = first, rows.sizes[1] = second, rows.sizes[2] = third;
    rows.runs[0] = bytes % (first + !first);
    rows.runs[1] = third ? bytes % (second + !second) : 0;
    return rows;
}

/* Whether bytes within a block's span lie outside the block. */
static __inline__ __attribute__((always_inline)) int gears_meets_gap(const gears_rows *rows, size_t offset,
                                                                     size_t bytes) {
    return (rows->runs[0] && offset % rows->sizes[0] + bytes > rows->runs[0]) ||
           (rows->runs[1] && offset % rows->sizes[1] + bytes > rows->runs[1]);
}

/* Each cuts the room that an offset has in a block's span down to that in its row. */
static __inline__ __attribute__((always_inline)) size_t gears_room_before(const gears_rows *rows,
                                                                          size_t offset, size_t room) {
    if ((long)room < 0) return room;
    return rows->runs[1] ? offset % rows->sizes[1] : rows->runs[0] ? offset % rows->sizes[0] : room;
}

static __inline__ __attribute__((always_inline)) size_t gears_room_after(const gears_rows *rows,
                                                                         size_t offset, size_t room) {
    if (!rows->runs[0] && !rows->runs[1]) return room;
    if ((long)(offset | room) < 0 || gears_meets_gap(rows, offset, 1)) return (size_t) - (1L << 56);
    return rows->runs[1] ? rows->runs[1] - offset % rows->sizes[1] : rows->runs[0] - offset % rows->sizes[0];
}

/* The section or block that a pointer points into. */
typedef struct gears_bounds {
    size_t start, bytes, element_size;
    const char *name;
    gears_rows rows;
} gears_bounds;

typedef struct gears_access {
    gears_site site;
    const char *who; /* the gear or function */
    int is_write;
    const char *constant; /* what a write stores, if that is the same for all indices; or NULL */
} gears_access;

/* The access is `offset` bytes into a section that does not hold it. This fails the gear and leaves it, or
 * outside a task ends the process. An `index` of (size_t)-1 means the one in gears_index_storage.
 * `row_sizes` is NULL, or the `sizes` of a gears_rows. */
GEARS_API __attribute__((cold, noreturn)) void gears_miss(const gears_access *access, const char *name,
                                                          size_t offset, size_t bytes, size_t element_size,
                                                          const size_t *row_sizes, size_t index);

/* The same for a body that returns straight after it, and so needs no GEARS_GEAR_UNWINDS. */
GEARS_API __attribute__((cold)) void gears_miss_in(const gears_context *context, const gears_access *access,
                                                   const char *name, size_t offset, size_t bytes,
                                                   size_t element_size, const size_t *row_sizes);

GEARS_API void gears_record(const gears_access *access, size_t address, size_t bytes, size_t index);

/* ---- Touching what was handed on ---- */

GEARS_API extern __thread int gears_handed_on __attribute__((tls_model("initial-exec")));

/* If this is 0, no touch by the running gear or thread has to wait. */
static __inline__ int gears_has_handed_on(void) { return gears_handed_on; }

/* The addresses a for which a - first < bytes. */
typedef struct gears_window {
    size_t first, bytes;
} gears_window;

/* Waits for the caller's tasks that conflict with this access, and brings the bytes back from a device. Bytes
 * of (size_t)-1 reach to the end of the caller's section, unless that is pending and has no writer yet. On
 * poison the gear fails and is left, or outside a task the process ends. It keeps errno. Returns a window in
 * which such an access needs nothing until the caller next starts a task. */
GEARS_API gears_window gears_touch(const volatile void *address, size_t bytes, int is_write,
                                   const gears_site *site);

/* Whether gears_touch would do nothing; with bytes of (size_t)-1, for all of the data gear that the address
 * points into or just past. It never waits, and stays true until the caller next starts a task. */
GEARS_API int gears_is_settled(const volatile void *address, size_t bytes, int is_write);

/* ---- Blocks that are given to calls after par ---- */

/* The bytes from one row of a block's array to the next, and from one plane to the next or else 0. */
typedef struct gears_pitch {
    size_t row, plane;
} gears_pitch;

/* For a block with these cuts, whose first dimension has elements of this size. */
static __inline__ gears_pitch gears_pitch_of(size_t size, const gears_cut *cuts) {
    gears_pitch pitch;
    pitch.row = cuts[1].element_size ? cuts[0].element_size : size;
    pitch.plane = cuts[1].element_size ? size : 0;
    return pitch;
}

static __inline__ size_t gears_span_of(size_t count, size_t size, const gears_cut *cuts) {
    const size_t last = cuts[1].element_size ? cuts[1].count * cuts[1].element_size : cuts[0].element_size;
    return count && cuts[0].count && last
               ? (count - 1) * size + (cuts[0].count - 1) * cuts[0].element_size + last
               : 0;
}

struct gears_spawn_kind;

/* As gears_was_given in gears_spawn.h, where either may be a block's span. A `pitch_offset` of 0 means that
 * the spawns have none. */
GEARS_API int gears_block_was_given(const char *base, const struct gears_spawn_kind *kind, size_t offset,
                                    size_t pitch_offset, gears_window used, gears_pitch pitch);

/* ---- Memory that tasks reach by plain pointers. Addresses are integers where they may be uninitialised ----
 */

/* Watches a local, for the leases of tasks that are given its address. Returns that address. */
GEARS_API void *gears_begin_local(size_t address, size_t bytes, size_t element_bytes, unsigned flags,
                                  const gears_site *site);

/* Waits for those tasks. It does nothing if the local is not watched. */
GEARS_API void gears_end_local_at(size_t address);

/* The cleanup of a pointer that holds what gears_begin_local gave. */
static __inline__ void gears_end_local(const void *guard) {
    size_t address;
    __builtin_memcpy(&address, guard, sizeof address);
    gears_end_local_at(address);
}

/* If this is 0, no use of a local by the running gear or thread has to wait. */
GEARS_API extern __thread int gears_leased_locals __attribute__((tls_model("initial-exec")));

/* Waits for the leases that conflict with a use of these bytes, or of as many as the local has. */
GEARS_API void gears_use_local(size_t address, size_t bytes, int is_write, const gears_site *site);

/* Waits for the leases on memory that is about to end, and returns it. Bytes of (size_t)-1 are a malloc's. */
GEARS_API void *gears_before_end(void *memory, size_t bytes, const gears_site *site);

/* The same for free. If it may not wait, or cannot, it frees the memory later itself, and returns NULL. */
GEARS_API void *gears_before_free(void *memory, int may_wait, const gears_site *site);

/* After a write to these bytes: the data gears that they point to last for as long as they do so. */
GEARS_API void gears_link(size_t address, size_t bytes);

/* For memory that may have such pointers in it: the first goes before free, and returns its argument. */
GEARS_API void *gears_unlink(void *memory);
GEARS_API void *gears_realloc(void *memory, size_t bytes);

/* ---- The rest ---- */

/* gears_meta(g), where g is `__code g(const gears_step *next)` or NULL. */
GEARS_API void gears_set_meta(const gears_gear *gear);

#ifdef __cplusplus
}
#endif

#endif
