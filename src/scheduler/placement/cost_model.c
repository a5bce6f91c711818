/* Invariants: `lock` guards the machine's model and every gear's. Nothing else is taken under it. The atomics
 * are hints that are read without it, so a stale one costs only a needless or a late question. Books last as
 * long as the process, like the profiles that point at them. */
#include "scheduler/placement/cost_model.h"

#include "base/memory.h"
#include "context/data.h"
#include "scheduler/profile.h"
#include "scheduler/runtime.h"

#include <pthread.h>

enum { STRIDE_ON_DEVICE = UINT8_MAX, LONG_CALLS_STRIDE = 5 };

struct Book {
    GearModel model;
    APART atomic_uchar strides[SIZE_CLASSES]; /* 0 before the first question */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static MachineModel machine;
static unsigned under_way[SIDES]; /* tickets that count in the backlog */

/* Calls that run side by side share the workers, so each is charged its share of the time. */
static struct {
    unsigned count; /* placed calls that have begun */
    double share;   /* what one that had run all along would have been charged */
    uint64_t since;
} host;

static struct {
    APART atomic_uint count; /* of launches under way, placed or not */
    atomic_uint unplaced;    /* of those that have ended */
    /* The rest is under the lock. */
    uint64_t last_end; /* of a placed launch, or of a fetch of what one wrote */
    GearModel *gear;   /* of `run`; NULL if there is none */
    LaunchRun run;
    uint64_t run_start;
    unsigned unplaced_before_run;
} launches;

void ledger_reset_lock(void) { pthread_mutex_init(&lock, NULL); }

static Book *book_of(const gears_gear *gear) {
    return atomic_load_explicit(&profile_of(gear)->book, memory_order_acquire);
}

static unsigned stride_of(const Book *book, size_t size) {
    return book ? atomic_load_explicit(&book->strides[size_class_of(size)], memory_order_relaxed) : 0;
}

bool ledger_skips(const gears_gear *gear, size_t size, uint64_t random) {
    const unsigned stride = stride_of(book_of(gear), size);
    return stride != STRIDE_ON_DEVICE && (random & UINT32_MAX) * stride > UINT32_MAX;
}

bool ledger_leans_to_device(const gears_gear *gear, size_t size) {
    return stride_of(book_of(gear), size) == STRIDE_ON_DEVICE;
}

/* ---- Deciding ---- */

static bool takes(const Ticket *ticket, Side side) {
    return ticket->answer.route != (side == SIDE_CPU ? ROUTE_DEVICE : ROUTE_HOST);
}

static void leave_backlog(const Ticket *ticket, Side side) {
    machine.backlog[side] = --under_way[side] ? machine.backlog[side] - ticket->answer.time : 0;
}

static void note_stride(Book *book, size_t size, const Answer *answer) {
    const bool lives_there = book->model.habits[size_class_of(size)].side == SIDE_GPU;
    const unsigned stride = answer->route == ROUTE_DEVICE && lives_there ? STRIDE_ON_DEVICE : answer->stride;
    if (stride != stride_of(book, size))
        atomic_store_explicit(&book->strides[size_class_of(size)], (unsigned char)stride,
                              memory_order_relaxed);
}

static Book *open_book(const gears_gear *gear) {
    Book *book = book_of(gear), *fresh = book ? NULL : memory_new(sizeof *fresh);
    if (book || !atomic_compare_exchange_strong(&profile_of(gear)->book, &book, fresh)) memory_free(fresh);
    return book ? book : fresh;
}

/* This reads a line of every worker's, so it is left out where calls are short. */
static unsigned count_waiting_calls(void) {
    size_t count = runtime.inbox.count;
    for (int index = 0; index < worker_count(); index++) {
        const Deque *deque = &runtime.workers[index]->deque;
        const int64_t size = deque->bottom - deque->top;
        count += size > 0 ? (size_t)size : 0;
    }
    return (unsigned)count;
}

Ticket ledger_ask(const gears_gear *gear, Question *question) {
    Book *book = open_book(gear);
    const unsigned stride = stride_of(book, question->size);
    question->workers = (unsigned)worker_count();
    question->weight = stride && stride != STRIDE_ON_DEVICE && !question->device.bytes_down ? stride : 1;
    if (stride <= LONG_CALLS_STRIDE && question->device.readiness == DEVICE_READY)
        question->waiting = count_waiting_calls();
    question->is_device_idle = !atomic_load_explicit(&launches.count, memory_order_relaxed);
    Ticket ticket = {.gear = &book->model, .size = question->size, .bytes_up = question->device.bytes_up};
    pthread_mutex_lock(&lock);
    ticket.answer = model_decide(&machine, &book->model, question);
    for (Side side = SIDE_CPU; side < SIDES; side++) {
        if (!takes(&ticket, side)) continue;
        under_way[side]++;
        machine.backlog[side] += ticket.answer.time;
    }
    if (!question->is_settled) note_stride(book, question->size, &ticket.answer);
    pthread_mutex_unlock(&lock);
    return ticket;
}

Answer ledger_ask_again(const Ticket *ticket, const Question *rest, double time_left) {
    Question question = *rest;
    question.workers = (unsigned)worker_count();
    pthread_mutex_lock(&lock);
    const Answer answer = model_hands_over(&machine, ticket->gear, &question, time_left);
    pthread_mutex_unlock(&lock);
    return answer;
}

void ledger_cancel(const Ticket *ticket) {
    if (!ticket->gear) return;
    pthread_mutex_lock(&lock);
    for (Side side = SIDE_CPU; side < SIDES; side++)
        if (takes(ticket, side)) leave_backlog(ticket, side);
    if (ticket->answer.is_probe) model_note_kernel(&machine, ticket->gear, ticket->size, 0, 0);
    pthread_mutex_unlock(&lock);
}

/* ---- On the host ---- */

static double share_so_far(uint64_t now) {
    const unsigned workers = (unsigned)worker_count(), sharers = host.count < workers ? host.count : workers;
    if (now <= host.since) return host.share;
    host.share = sharers ? host.share + (double)(now - host.since) / sharers : 0;
    host.since = now;
    return host.share;
}

void ledger_begin_on_host(Ticket *ticket) {
    ticket->start = clock_nanoseconds();
    pthread_mutex_lock(&lock);
    ticket->share_at_start = share_so_far(ticket->start);
    host.count++;
    pthread_mutex_unlock(&lock);
}

void ledger_end_on_host(const Ticket *ticket, double part) {
    const uint64_t now = clock_nanoseconds();
    pthread_mutex_lock(&lock);
    const double time = share_so_far(now) - ticket->share_at_start;
    host.count--;
    leave_backlog(ticket, SIDE_CPU);
    if (part > 0) curve_add(&ticket->gear->costs[SIDE_CPU], ticket->size, time / part);
    pthread_mutex_unlock(&lock);
}

void ledger_note_split(const Ticket *ticket, const double times[SIDES]) {
    pthread_mutex_lock(&lock);
    model_note_split(ticket->gear, ticket->size, ticket->answer.share, times);
    pthread_mutex_unlock(&lock);
}

/* ---- On the device ---- */

static Habit *habit_of(GearModel *gear, size_t size) {
    return gear ? &gear->habits[size_class_of(size)] : NULL;
}

static void mark_written(Data *data, Habit *habit) {
    DataExtra *extra = habit ? data_extra(data) : data_find_extra(data);
    if (extra && atomic_load_explicit(&extra->placed_by, memory_order_relaxed) != habit)
        atomic_store_explicit(&extra->placed_by, habit, memory_order_release);
}

void ledger_begin_launch(Ticket *ticket, const DeviceUse *uses, size_t use_count) {
    ticket->found_idle = !atomic_fetch_add_explicit(&launches.count, 1, memory_order_relaxed);
    for (const DeviceUse *use = uses; use < uses + use_count; use++)
        if (use->range.data && mode_writes(use->mode) && !mode_reduces(use->mode))
            mark_written(use->range.data, habit_of(ticket->gear, ticket->size));
    if (ticket->gear && ticket->found_idle) ticket->start = clock_nanoseconds();
}

static unsigned unplaced_ends(void) { return atomic_load_explicit(&launches.unplaced, memory_order_relaxed); }

static void end_run(bool is_idle) {
    launches.run.time = (double)(launches.last_end - launches.run_start);
    launches.run.ended_idle = is_idle;
    if (launches.gear && launches.unplaced_before_run == unplaced_ends())
        model_note_run(&machine, launches.gear, &launches.run);
    launches.gear = NULL;
}

static void add_to_run(const Ticket *ticket, uint64_t now, bool is_idle) {
    LaunchRun *run = &launches.run;
    const bool is_plain = ticket->answer.route == ROUTE_DEVICE && !ticket->answer.is_timed;
    if (!is_plain || ticket->found_idle || !ticket->bytes_up != !run->bytes_up ||
        habit_of(launches.gear, run->size) != habit_of(ticket->gear, ticket->size))
        end_run(false);
    launches.last_end = now;
    if (!is_plain) return;
    if (launches.gear) {
        run->count++;
    } else {
        /* On a busy device nothing shows when this one began, so the run begins as it ends. */
        *run =
            (LaunchRun){ticket->size, ticket->bytes_up, ticket->found_idle, .began_idle = ticket->found_idle};
        launches.gear = ticket->gear;
        launches.run_start = ticket->found_idle ? ticket->start : now;
        launches.unplaced_before_run = unplaced_ends();
    }
    if (is_idle || run->count == LONG_RUN) end_run(is_idle);
}

void ledger_end_launch(const Ticket *ticket, bool has_run, uint64_t kernel_time) {
    const bool is_idle = atomic_fetch_sub_explicit(&launches.count, 1, memory_order_relaxed) == 1;
    if (!ticket->gear || !has_run) atomic_fetch_add_explicit(&launches.unplaced, 1, memory_order_relaxed);
    if (!ticket->gear) return;
    pthread_mutex_lock(&lock);
    leave_backlog(ticket, SIDE_GPU);
    if (ticket->answer.is_timed)
        model_note_kernel(&machine, ticket->gear, ticket->size, ticket->bytes_up,
                          has_run ? (double)kernel_time + 1 : 0);
    if (has_run) add_to_run(ticket, clock_nanoseconds(), is_idle);
    pthread_mutex_unlock(&lock);
}

Debt ledger_begin_fetch(const gears_gear *gear, const DeviceUse *uses, size_t use_count) {
    for (const DeviceUse *use = uses; use < uses + use_count; use++) {
        const DataExtra *extra =
            use->range.data && mode_reads(use->mode) ? data_find_extra(use->range.data) : NULL;
        Habit *habit = extra ? atomic_load_explicit(&extra->placed_by, memory_order_acquire) : NULL;
        if (habit)
            return (Debt){habit, device_forecast(gear, uses, use_count).bytes_down, clock_nanoseconds()};
    }
    return (Debt){0};
}

/* Time behind a launch or another fetch is not this one's. During a run of the same habit it is the run's. */
void ledger_end_fetch(const Debt *debt) {
    if (!debt->habit) return;
    pthread_mutex_lock(&lock);
    if (!atomic_load_explicit(&launches.count, memory_order_relaxed)) {
        const uint64_t start = launches.last_end > debt->start ? launches.last_end : debt->start;
        launches.last_end = clock_nanoseconds();
        debt->habit->charges += (double)(launches.last_end - start);
        curve_add(&machine.link.down, debt->bytes, (double)(launches.last_end - start));
    } else if (habit_of(launches.gear, launches.run.size) != debt->habit) {
        debt->habit->charges += link_down(&machine.link, debt->bytes);
    }
    pthread_mutex_unlock(&lock);
}
