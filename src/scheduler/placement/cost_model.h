/* The models of placement/policy.h, behind a lock, and the measurements that feed them. Any thread may call.
 */
#ifndef GEARS_PLACEMENT_COST_MODEL_H
#define GEARS_PLACEMENT_COST_MODEL_H

#include "context/call.h"
#include "scheduler/placement/policy.h"

/* A decision, from when it is made until its call has run. All zeros is a call that nobody placed. */
typedef struct Ticket {
    GearModel *gear;
    size_t size, bytes_up;
    Answer answer;
    uint64_t start;
    double share_at_start; /* see `host` in the ledger */
    bool found_idle;
    bool is_on_host_already; /* nobody placed it, and the host has what it needs */
} Ticket;

/* In the child of a fork. A change that another thread left half made only spoils an estimate. */
void ledger_reset_lock(void);

/* Fills in what the question says of the machine. */
Ticket ledger_ask(const gears_gear *gear, Question *question);
Answer ledger_ask_again(const Ticket *ticket, const Question *rest, double time_left);

/* Whether a call of this size may stay on the host unasked. It takes no lock. */
bool ledger_skips(const gears_gear *gear, size_t size, uint64_t random);
bool ledger_leans_to_device(const gears_gear *gear, size_t size);

/* A ticket is either begun and then ended, on each side of its route, or else cancelled. */
void ledger_cancel(const Ticket *ticket);
void ledger_begin_on_host(Ticket *ticket);
/* `part` is how much of the call ran there; 0 if its time says nothing. */
void ledger_end_on_host(const Ticket *ticket, double part);
void ledger_note_split(const Ticket *ticket, const double times[SIDES]);

/* For every launch, placed or not. `kernel_time` counts only if the ticket is timed. */
void ledger_begin_launch(Ticket *ticket, const DeviceUse *uses, size_t use_count);
void ledger_end_launch(const Ticket *ticket, bool has_run, uint64_t kernel_time);

/* A fetch is charged to the habit that wrote what it brings. All zeros if there is none. */
typedef struct Debt {
    Habit *habit;
    size_t bytes;
    uint64_t start;
} Debt;

Debt ledger_begin_fetch(const gears_gear *gear, const DeviceUse *uses, size_t use_count);
void ledger_end_fetch(const Debt *debt);

#endif
