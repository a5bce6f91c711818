#include "remote/control/termination.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "remote/control/deadlock.h"
#include "remote/control/progress.h"
#include "remote/protocol/backlog.h"
#include "remote/protocol/collectives.h"
#include "remote/protocol/put_receiver.h"
#include "remote/protocol/put_sender.h"
#include "remote/wire/job.h"
#include "scheduler/entry/wait.h"
#include "scheduler/pool/sleep.h"

/* How long an idle rank waits for room in a window, before its blocked puts copy their data and release their
 * claims. */
#define LONGEST_HOLD (1000000 * TICKS_PER_MICROSECOND)

enum {
    SENT,
    DELIVERED,
    ENTERED,
    FINISHED,
    RELEASES, /* of claims by blocked puts: the only other event that wakes a rank */
    /* The rest count ranks. */
    UNFINISHED,
    HOLDING_CLAIMS,
    HOLDING_BACK,
    EXITING,
    SUMS
};

typedef void DoneCallback(void);

static struct {
    uint64_t sums[SUMS], last_sums[SUMS], releases, released_at;
    bool has_joined, has_last;
    _Atomic(DoneCallback *) on_done;
    atomic_bool is_over;
} waves;

void termination_open(void) {
    waves.has_joined = false;
    waves.has_last = false;
    waves.on_done = NULL;
    waves.is_over = false;
}

void termination_finish(void (*on_done)(void)) { waves.on_done = on_done; }
bool termination_is_done(void) { return waves.is_over; }

static bool is_unfinished(void) {
    return (runtime.is_main_running && !waves.on_done) || blocked_threads_exist();
}

static bool is_idle(void) { return !sleep_activity() && (waves.on_done || is_unfinished()); }

static void join(void) {
    uint64_t *sums = waves.sums;
    memset(sums, 0, sizeof waves.sums);
    sums[SENT] = transport_sent_count();
    sums[DELIVERED] = transport_received_count();
    sums[ENTERED] = collectives_entered_count();
    sums[FINISHED] = collectives_finished_count();
    sums[RELEASES] = waves.releases;
    sums[EXITING] = job.is_exiting;
    if (!sums[EXITING]) {
        sums[UNFINISHED] = is_unfinished();
        sums[HOLDING_CLAIMS] = put_sender_holds_claims();
        sums[HOLDING_BACK] =
            put_sender_has_unoffered() || put_receiver_has_awaited_offer() || backlog_holds_any();
    }
    waves.has_joined = true;
    link_start_sum(sums, SUMS);
}

/* A collective that only some ranks have entered is not in flight. */
static bool is_quiescent(void) {
    const uint64_t *sums = waves.sums, ranks = (uint64_t)job.rank_count;
    const bool is_repeated = waves.has_last && !memcmp(sums, waves.last_sums, sizeof waves.sums);
    memcpy(waves.last_sums, sums, sizeof waves.sums);
    waves.has_last = !is_repeated;
    return is_repeated && sums[SENT] == sums[DELIVERED] && sums[FINISHED] == sums[ENTERED] / ranks * ranks;
}

static void release_claims(void) {
    waves.releases++;
    waves.released_at = clock_ticks();
    put_sender_release_claims();
}

static void relax_flow_control(bool is_anyone_waiting) {
    release_claims();
    if (!is_anyone_waiting) return;
    put_sender_offer_more();

    put_receiver_pull_awaited();
    backlog_widen();
}

static void end_job(void) {
    waves.is_over = true;
    DoneCallback *on_done = waves.on_done;
    if (on_done && !job.is_exiting) on_done();
}

static void abandon_collective(uint64_t entered) {
    Failure *failure = failure_new(GEARS_FAILED, NULL, "the job is ending");
    failure->is_handled = true;
    collectives_abandon(entered, failure);
    failure_release(failure);
}

static void act_on_sums(void) {
    const uint64_t *sums = waves.sums, ranks = (uint64_t)job.rank_count;
    const uint64_t entered = divide_up(sums[ENTERED], ranks);
    if (sums[EXITING] && sums[EXITING] < ranks) return;
    if (sums[HOLDING_CLAIMS] || (sums[HOLDING_BACK] && sums[UNFINISHED])) {
        if (!job.is_exiting) relax_flow_control(sums[UNFINISHED]);
    } else if (sums[UNFINISHED]) {
        deadlock_report(entered);
    } else if (sums[ENTERED] % ranks) {
        abandon_collective(entered);
    } else {
        end_job();
    }
}

static bool has_held_too_long(void) {
    return clock_ticks() > larger(transport_last_moved(), waves.released_at) + LONGEST_HOLD &&
           put_sender_holds_claims();
}

void termination_poll(void) {
    if (waves.is_over) return;
    if (waves.has_joined && link_sum_has_ended()) {
        waves.has_joined = false;
        progress_reset_backoff();
        if (is_quiescent()) {
            act_on_sums();
            return;
        }
    }
    if (!job.is_exiting) {
        if (!is_idle()) return;
        put_receiver_poll(true);
        if (has_held_too_long()) {
            release_claims();
            return;
        }
    }
    if (!waves.has_joined && transport_is_idle()) join();
}
