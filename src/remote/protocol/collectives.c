#include "remote/protocol/collectives.h"

#include "base/containers/name_table.h"
#include "base/memory.h"
#include "remote/protocol/transfer.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "remote/wire/transport.h"
#include "scheduler/state/thread.h"

/* Each term goes with its complement, so that the maximum of both shows whether all ranks gave the same. */
enum { OPERATION, ROOT, ELEMENT, TYPE_NAME, BYTES, TERMS, FAILED_RANK = 2 * TERMS, COMPARED };

typedef struct Collective {
    Transfer transfer;
    DeferredOp joining, readying;
    RequestGroup requests;
    struct Collective *next;
    const gears_site *site;
    gears_mode operation;
    int root;
    gears_type type;
    Resolved resolved;
    Reducer reducer;
    Failure *failure;
    bool is_ready;
    uint64_t terms[COMPARED];
} Collective;

static struct {
    Collective *first, *last;
    uint64_t entered, finished;
} queue;

static const char *function_of(gears_mode operation) {
    return mode_reduces(operation) ? "gears_mpi_reduce" : "gears_mpi_broadcast";
}

static void enter_next(void);

static void finish(RequestGroup *requests) {
    Collective *collective = CONTAINER_OF(requests, Collective, requests);
    queue.first = collective->next;
    queue.finished++;
    transfer_conclude(&collective->transfer, collective->failure);
    memory_free(collective);
    enter_next();
}

static Failure *disagreement(const Collective *collective) {
    static const char *const subjects[TERMS] = {"operations", "roots", "element types", "element types",
                                                "counts"};
    const uint64_t *terms = collective->terms;
    const char *function = function_of(collective->operation);
    if (terms[FAILED_RANK])
        return failure_new(GEARS_FAILED, collective->site,
                           "%s: rank %d has no value to give, as a task failed there", function,
                           (int)terms[FAILED_RANK] - 1);
    for (int term = 0; term < TERMS; term++)
        if (terms[term] && terms[term] != ~terms[TERMS + term])
            return failure_new(GEARS_MISUSE, collective->site,
                               "%s: the ranks' calls number %llu do not match: their %s differ", function,
                               (unsigned long long)queue.entered, subjects[term]);
    return NULL;
}

static void move_data(RequestGroup *requests) {
    Collective *collective = CONTAINER_OF(requests, Collective, requests);
    const Resolved *resolved = &collective->resolved;
    if (!collective->failure) collective->failure = disagreement(collective);
    *requests = request_group_new(finish);
    if (!collective->failure && mode_reduces(collective->operation))
        link_reduce(resolved->address, resolved->bytes, &collective->reducer, collective->root, requests);
    else if (!collective->failure)
        link_broadcast(resolved->address, resolved->bytes, collective->root, requests);
    request_group_seal(requests);
}

/* A term that a rank leaves out matches any. */
static void set_term(Collective *collective, int term, uint64_t value) {
    collective->terms[term] = value;
    collective->terms[TERMS + term] = ~value;
}

static void compare(Collective *collective) {
    const gears_type *type = &collective->type;
    set_term(collective, OPERATION, collective->operation);
    set_term(collective, ROOT, (uint64_t)(collective->root + 2L));
    set_term(collective, BYTES, collective->resolved.bytes + 1);
    if (type->kind != GEARS_KIND_UNKNOWN) set_term(collective, ELEMENT, type->size << 8 | type->kind);
    if (type->kind == GEARS_KIND_OTHER && type->name)
        set_term(collective, TYPE_NAME, name_hash(0, type->name) | 1);
    if (collective->failure) collective->terms[FAILED_RANK] = (uint64_t)job.rank + 1;
    queue.entered++;
    collective->requests = request_group_new(move_data);
    collective->requests.is_open_ended = true;
    link_max(collective->terms, COMPARED, &collective->requests);
    request_group_seal(&collective->requests);
}

static void enter_next(void) {
    if (queue.first && queue.first->is_ready && queue.entered == queue.finished && !job.is_exiting)
        compare(queue.first);
}

static void enqueue(DeferredOp *deferred) {
    Collective *collective = CONTAINER_OF(deferred, Collective, joining);
    *(queue.first ? &queue.last->next : &queue.first) = collective;
    queue.last = collective;
}

static void become_ready(DeferredOp *deferred) {
    CONTAINER_OF(deferred, Collective, readying)->is_ready = true;
    enter_next();
}

static void depart(Transfer *transfer, Failure *failure) {
    Collective *collective = CONTAINER_OF(transfer, Collective, transfer);
    collective->failure = failure ? failure : transfer_find_poison(transfer);
    transport_defer(&collective->readying, become_ready);
}

static gears_mode mode_for(gears_mode operation, int root) {
    if (!mode_reduces(operation)) return root == job.rank ? GEARS_IN : GEARS_OUT;
    return root < 0 || root == job.rank ? GEARS_INOUT : GEARS_IN;
}

static const char *why_refused(gears_mode operation, const gears_type *type, const Resolved *resolved,
                               gears_mode mode) {
    const bool is_integer =
        type->kind == GEARS_KIND_SIGNED || type->kind == GEARS_KIND_UNSIGNED || type->kind == GEARS_KIND_BOOL;
    if (resolved->source && !mode_allows(resolved->source->mode, mode))
        return "the parameter's mode does not allow it";
    if (type->has_pointers) return "the elements hold pointers, which mean nothing on another rank";
    if (!mode_reduces(operation) || !resolved->data || is_integer) return NULL;
    if (type->kind != GEARS_KIND_FLOATING) return "the elements are not numbers";
    return operation >= GEARS_REDUCE_AND && operation <= GEARS_REDUCE_XOR
               ? "floating elements have no &, | or ^"
               : NULL;
}

Failure *collectives_start(gears_mode operation, const Resolved *resolved, int root, gears_site site) {
    Local *local = &thread_current()->local;
    const gears_type type = resolved->data ? data_type(resolved->data) : (gears_type){.size = 1};
    const gears_mode mode = mode_for(operation, root);
    const char *reason = why_refused(operation, &type, resolved, mode);
    if (reason) return failure_new(GEARS_MISUSE, &site, "%s: %s", function_of(operation), reason);
    Collective *collective = memory_new(sizeof *collective);
    *collective = (Collective){.transfer.depart = depart,
                               .site = marshal_intern_site(site),
                               .operation = operation,
                               .root = root,
                               .type = type,
                               .resolved = *resolved};
    const gears_parameter *parameter = &(gears_parameter){.mode = operation, .type = type};
    if (mode_reduces(operation) && resolved->bytes)
        collective->reducer = reducer_of(&(gears_gear){.data_parameters = &parameter}, 0);
    const PendingCall pending_call =
        transfer_make_call(&collective->transfer, transfer_gear(function_of(operation), mode),
                           collective->site, resolved, frame_count_child(local, local->frame));
    transport_defer(&collective->joining, enqueue);
    pending_call_submit(local, pending_call);
    return NULL;
}

void collectives_open(void) { queue.entered = queue.finished = 0; }

uint64_t collectives_entered_count(void) { return queue.entered; }
uint64_t collectives_finished_count(void) { return queue.finished; }

size_t collectives_describe(Text *message) {
    if (queue.entered == queue.finished) return 0;
    const Collective *first = queue.first;
    text_add(message, "\n  %s:%d: %s waits for the other ranks to call it", first->site->file,
             first->site->line, function_of(first->operation));
    return 1;
}

/* A rank that has not entered it enters a placeholder, which has failed. */
void collectives_abandon(uint64_t entered, Failure *failure) {
    const bool is_behind = queue.entered < entered;
    if (is_behind) {
        Collective *placeholder = memory_new(sizeof *placeholder);
        placeholder->next = queue.first;
        if (!queue.first) queue.last = placeholder;
        queue.first = placeholder;
    }
    if (!is_behind && queue.entered == queue.finished) return;
    if (!queue.first->failure) queue.first->failure = failure_retain(failure);
    if (is_behind) compare(queue.first);
}
