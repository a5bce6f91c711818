/* The measured costs by which GEARS_ANY chooses the host or the device: those of each gear, and of transfers.
 * It times calls, launches and fetches, and asks model/policy.h for each decision. Thread-safe, by one
 * lock. */
#ifndef GEARS_COST_MODEL_H
#define GEARS_COST_MODEL_H

#include "context/deps/call.h"
#include "scheduler/model/policy.h"

/* A decision, from when it is made until its call has run. All zeros is a call with a fixed place. */
typedef struct Decision {
    GearModel *gear;
    size_t size, bytes_up;
    Placement placement;
    uint64_t start;
    double share_at_start; /* see `host` in cost_model.c */
    bool found_idle;
    bool is_on_host_already; /* its query was skipped, and the host has its data */
    bool is_early;           /* see offload_is_early */
} Decision;

/* In the child of a fork. Another thread's half-made change only spoils an estimate. */
void cost_model_reset_lock(void);

/* Fills in the query's fields about the machine's load. */
Decision cost_model_decide(const gears_gear *gear, Query *query);
Placement cost_model_decide_again(const Decision *decision, const Query *rest, double time_left);

/* Whether a call of this size may stay on the host without a query. It takes no lock. */
bool cost_model_skips(const gears_gear *gear, size_t size, uint64_t random);
bool cost_model_prefers_device(const gears_gear *gear, size_t size);

/* A decision is either begun and then ended, on each side of its route, or else cancelled. */
void cost_model_cancel(const Decision *decision);
void cost_model_begin_on_host(Decision *decision);
/* `part` is the fraction of the call that ran there; 0 to ignore its time. */
void cost_model_end_on_host(const Decision *decision, double part);
void cost_model_note_split(const Decision *decision, const double times[SIDES]);

/* For every launch, placed or not. `kernel_time` counts only if the decision is timed. */
void cost_model_begin_launch(Decision *decision, const DeviceUse *uses, size_t use_count);
void cost_model_end_launch(const Decision *decision, bool has_run, uint64_t kernel_time);

/* A fetch is charged to the gear that wrote its data. All zeros if GEARS_ANY did not place that gear. */
typedef struct FetchCost {
    PlacementState *state;
    size_t bytes;
    uint64_t start;
} FetchCost;

/* No gear is charged for the next fetch of what these read. */
void cost_model_waive_fetch(const DeviceUse *uses, size_t use_count);

FetchCost cost_model_begin_fetch(const gears_gear *gear, const DeviceUse *uses, size_t use_count);
void cost_model_end_fetch(const FetchCost *fetch_cost);

#endif
