/* The public calls by which C starts a task: gears_start, and plans. */
#include "gears.h"

#include "api/plain_gear.h"
#include "context/frame/refusal.h"
#include "scheduler/control/report.h"
#include "scheduler/entry/par_goto.h"

#include <stdlib.h>
#include <string.h>

/* `options` may be NULL. The rest of `clauses` is kept. */
static Failure *start_with(Thread *thread, gears_request request, gears_clauses clauses,
                           const gears_options *options, gears_task *name) {
    if (options && (options->dimensions < 0 || options->dimensions > 3))
        return failure_new(GEARS_MISUSE, request.site,
                           "the options for %s have %d dimensions, and not 0 to 3", request.gear->name,
                           options->dimensions);
    if (options) {
        clauses.iterates = options->dimensions > 0;
        for (int dimension = 0; dimension < 3; dimension++)
            clauses.extent[dimension] = dimension < options->dimensions ? options->iterate[dimension] : 1;
        clauses.place = options->place;
        clauses.priority = options->priority;
        clauses.after = options->after;
        clauses.after_count = options->after_count;
    }
    clauses.is_named = name != NULL;
    request.clauses = &clauses;
    return par_goto(thread, &request, name);
}

gears_task gears_start(const gears_gear *gear, const gears_site *site, const gears_argument *arguments,
                       const void *values, const gears_options *options) {
    Thread *thread = thread_current();
    gears_task name = 0;
    const gears_request request = {.gear = gear, .site = site, .arguments = arguments, .values = values};
    Failure *failure = start_with(thread, request, (gears_clauses){0}, options, &name);
    if (failure) runtime_report(thread, failure, NOTICE_UNSEEN);
    return name;
}

/* ---- Plans ---- */

enum { FIRST_CAPACITY = 4 };

typedef struct Completion {
    gears_callback *callback;
    void *argument;
} Completion;

struct gears_plan {
    PlainSignature signature;
    gears_site site;
    gears_options options;
    gears_argument *arguments; /* one for each of the signature's uses */
    gears_task *after;
    void *parameters;
    Completion completion;
    gears_status status; /* of the first mistake */
    const char *mistake;
};

static void note_mistake(gears_plan *plan, gears_status status, const char *mistake) {
    if (plan->status) return;
    plan->status = status;
    plan->mistake = mistake;
}

/* Returns `is_right`. */
static bool require(gears_plan *plan, bool is_right, const char *mistake) {
    if (!is_right) note_mistake(plan, GEARS_MISUSE, mistake);
    return is_right;
}

static bool is_valid(const gears_plan *plan) { return plan && !plan->status; }

/* Returns the old memory if realloc fails. */
static void *resized(gears_plan *plan, void *memory, size_t bytes) {
    void *moved = realloc(memory, bytes);
    if (!moved) note_mistake(plan, GEARS_NO_MEMORY, "out of memory");
    return moved ? moved : memory;
}

/* An array's capacity is its count rounded up to a power of two, so it need not be stored. */
static void *with_room(gears_plan *plan, void *array, size_t count, size_t size) {
    if (!count) return resized(plan, array, FIRST_CAPACITY * size);
    return count < FIRST_CAPACITY || count & (count - 1) ? array : resized(plan, array, 2 * count * size);
}

gears_plan *gears_plan_new_at(const char *name, gears_function *function, const char *file, int line) {
    gears_plan *plan = malloc(sizeof *plan);
    if (!plan) return NULL;
    *plan = (gears_plan){.signature = {.name = name ? name : "(no name)", .function = function},
                         .site = {file, line}};
    require(plan, name, "its name is a null pointer");
    return plan;
}

void gears_plan_free(gears_plan *plan) {
    if (!plan) return;
    for (unsigned index = 0; index < plan->signature.use_count; index++)
        free((void *)plan->arguments[index].cuts);
    free(plan->signature.uses);
    free(plan->arguments);
    free(plan->after);
    free(plan->parameters);
    free(plan);
}

static bool can_reduce(PlainUse use) {
    const size_t size = use.element_size;
    if (use.kind == GEARS_KIND_SIGNED || use.kind == GEARS_KIND_UNSIGNED)
        return size == 1 || size == 2 || size == 4 || size == 8;
    const bool is_bitwise = use.mode >= GEARS_REDUCE_AND && use.mode <= GEARS_REDUCE_XOR;
    return use.kind == GEARS_KIND_BOOL || (use.kind == GEARS_KIND_FLOATING && !is_bitwise);
}

static void add_use(gears_plan *plan, PlainUse use, gears_argument argument) {
    if (!is_valid(plan)) return;
    PlainSignature *signature = &plan->signature;
    const unsigned count = signature->use_count;
    require(plan, use.mode >= GEARS_IN && use.mode <= GEARS_REDUCE_MAX,
            "a data gear's mode must be GEARS_IN, GEARS_OUT, GEARS_INOUT, GEARS_COMMUTE or a reduction");
    require(plan, use.mode < GEARS_REDUCE_ADD || can_reduce(use),
            "a reduction needs integer elements, or floating ones unless it is bitwise");
    signature->uses = with_room(plan, signature->uses, count, sizeof use);
    plan->arguments = with_room(plan, plan->arguments, count, sizeof argument);
    if (!is_valid(plan)) return;
    signature->uses[count] = use;
    plan->arguments[count] = argument;
    signature->use_count++;
}

void gears_plan_data_of(gears_plan *plan, gears_mode mode, const void *address, size_t size,
                        gears_kind kind) {
    add_use(plan, (PlainUse){mode, kind, size}, (gears_argument){.address = address});
}

void gears_plan_section_of(gears_plan *plan, gears_mode mode, const void *address, size_t size,
                           gears_kind kind, size_t first, size_t count) {
    const gears_argument section = {
        .address = address, .form = GEARS_SECTION, .first = first, .count = count, .element_size = size};
    add_use(plan, (PlainUse){mode, kind, size}, section);
}

void gears_plan_block_of(gears_plan *plan, gears_mode mode, const void *address, size_t size, gears_kind kind,
                         int dimensions, size_t height, size_t length, size_t z, size_t planes, size_t y,
                         size_t rows, size_t x, size_t columns) {
    size_t row = 0, plane = 0;
    if (!is_valid(plan) ||
        !require(plan,
                 !__builtin_mul_overflow(size, length, &row) && !__builtin_mul_overflow(row, height, &plane),
                 "the size of a block's array overflows"))
        return;
    const gears_cut all[] = {{z, planes, plane, 0}, {y, rows, row, 0}, {x, columns, size, 0}, {0}};
    const gears_cut *outer = dimensions == 3 ? all : all + 1;
    gears_plan_section_of(plan, mode, address, size, kind, outer->first, outer->count);
    gears_cut *cuts = is_valid(plan) ? resized(plan, NULL, 2 * sizeof *cuts) : NULL;
    if (!cuts) return;
    gears_argument *block = &plan->arguments[plan->signature.use_count - 1];
    block->form = GEARS_BLOCK;
    block->element_size = outer->element_size;
    block->cuts = memcpy(cuts, outer + 1, 2 * sizeof *cuts);
}

void gears_plan_parameters(gears_plan *plan, const void *parameters, size_t bytes) {
    if (!is_valid(plan) || !require(plan, parameters || !bytes, "its parameters are a null pointer") ||
        !require(plan, bytes <= GEARS_MOST_PARAMETER_BYTES,
                 "its parameters are over 1024 bytes; put them in a data gear"))
        return;
    plan->signature.parameter_bytes = bytes;
    if (!bytes) return;
    plan->parameters = resized(plan, plan->parameters, bytes);
    if (is_valid(plan)) memcpy(plan->parameters, parameters, bytes);
}

void gears_plan_after(gears_plan *plan, gears_task task) {
    if (!is_valid(plan)) return;
    plan->options.after = plan->after = with_room(plan, plan->after, plan->options.after_count, sizeof task);
    if (is_valid(plan)) plan->after[plan->options.after_count++] = task;
}

void gears_plan_on(gears_plan *plan, gears_place place) {
    if (plan) plan->options.place = place;
}

void gears_plan_iterate(gears_plan *plan, size_t nx, size_t ny, size_t nz) {
    if (!plan) return;
    plan->options.dimensions = 3;
    plan->options.iterate[0] = nx;
    plan->options.iterate[1] = ny;
    plan->options.iterate[2] = nz;
}

void gears_plan_priority(gears_plan *plan, int priority) {
    if (plan) plan->options.priority = priority;
}

void gears_plan_finally(gears_plan *plan, gears_callback *callback, void *argument) {
    if (plan) plan->completion = (Completion){callback, argument};
}

static bool is_identifier(const char *text) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return text && *text && (*text < '0' || *text > '9') && !text[strspn(text, letters)];
}

void gears_plan_opencl(gears_plan *plan, const char *source, const char *function) {
    if (!is_valid(plan)) return;
    require(plan, source, "its OpenCL source is a null pointer");
    require(plan, is_identifier(function), "the name of its OpenCL function is not an identifier");
    plan->signature.opencl_source = source;
    plan->signature.opencl_function = function;
}

static void call_back(const gears_context *context) {
    Completion completion;
    memcpy(&completion, context->values, sizeof completion);
    completion.callback(completion.argument, gears_failure());
}

static void *completion_profile;
static const gears_gear completion_gear = {.name = "(callback)",
                                           .site = {__FILE__, __LINE__},
                                           .stub = call_back,
                                           .values_size = sizeof(Completion),
                                           .profile = &completion_profile};

static void check_forms(gears_plan *plan) {
    if (plan->signature.use_count > GEARS_MOST_DATA_PARAMETERS) {
        require(plan, plan->options.place != GEARS_GPU, "a kernel can take at most 64 data gears");
        plan->signature.opencl_source = plan->signature.opencl_function = NULL;
    }
    if (plan->options.place == GEARS_GPU)
        require(plan, plan->signature.opencl_source,
                "a C function cannot run on GEARS_GPU; give it a device form with gears_plan_opencl");
    else
        require(plan, plan->signature.function, "its function is a null pointer, and it is not on GEARS_GPU");
}

static Failure *start(Thread *thread, gears_plan *plan, gears_task *task) {
    if (!plan)
        return failure_new(GEARS_NO_MEMORY, NULL,
                           "gears_plan_start: the plan is null, as when memory runs out");
    Failure *refusal = refusal_of_work(&plan->site);
    if (refusal) return refusal;
    check_forms(plan);
    if (plan->status)
        return failure_new(plan->status, &plan->site, "the plan for %s: %s", plan->signature.name,
                           plan->mistake);
    const gears_site *site = plain_site_of(plan->site);
    const gears_request request = {.gear = plain_gear_of(&plan->signature),
                                   .site = site,
                                   .arguments = plan->arguments,
                                   .values = plan->parameters};
    const gears_request finally = {.gear = &completion_gear, .site = site, .values = &plan->completion};
    const gears_clauses clauses = {.finally = plan->completion.callback ? &finally : NULL};
    return start_with(thread, request, clauses, &plan->options, task);
}

int gears_plan_start(gears_plan *plan, gears_task *task) {
    Thread *thread = thread_current();
    if (task) *task = 0;
    Failure *failure = start(thread, plan, task);
    gears_plan_free(plan);
    return failure ? runtime_report(thread, failure, NOTICE_BY_RESULT) : GEARS_OK;
}
