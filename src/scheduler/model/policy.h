/* Decides whether a GEARS_ANY call runs on the host, on the device or on both; docs/placement.md has the
 * rules. It is pure arithmetic on nanoseconds, with no clock or lock. Its state starts as zeros.
 *
 * Whether moving data will pay depends on how often it is used before the host needs it back, which is not
 * known in advance: a ski-rental problem. So each gear has a current side for each size class. It adds up its
 * regret, the time that the other side would have saved, and changes sides once that exceeds the cost of the
 * move. After a move that did not pay, it backs off. */
#ifndef GEARS_POLICY_H
#define GEARS_POLICY_H

#include "device/device.h"
#include "scheduler/model/estimates.h"

typedef struct PlacementState {
    Side side;                /* where its calls go now */
    unsigned failures[SIDES]; /* of attempts to leave that side */
    double regret;
    double gain, spent;              /* during this stay on the device */
    double charges;                  /* for downloads of what it wrote, since its last call */
    unsigned round_trips;            /* calls in a row that found none of their data left on the device */
    unsigned waiting;                /* at its last query */
    unsigned launches, host_retries; /* retries follow long stays on the device */
    double all_spent;                /* time on the device in all its stays */
    bool is_probing;                 /* a launch that others wait for, to learn its time, is under way */
    bool has_clean_timing;           /* one has been timed with no upload beside it */
    bool drops_next_timing;          /* that launch also builds the kernels */
    /* What whole launches took, for each unit of size: [whether they uploaded]. A device overlaps transfers
     * with kernels, so these are better than any sum of parts. */
    Estimate alone[2], in_a_run[2];
    Estimate split; /* time for each index, on both sides at once */
    float share;    /* the device's, then; 0 until measured */
} PlacementState;

typedef struct GearModel {
    Curve costs[SIDES]; /* the whole task on the host; the kernel alone on the device */
    PlacementState states[SIZE_CLASSES];
    double missed; /* what a built kernel might have saved so far */
} GearModel;

typedef struct MachineModel {
    Bus bus;
    double missed;         /* likewise, an open device */
    double backlog[SIDES]; /* expected times of the placed calls that are under way */
} MachineModel;

typedef struct Query {
    size_t size;    /* indices, or bytes if it is not iterated */
    size_t threads; /* that the device could use */
    unsigned workers;
    unsigned waiting; /* ready calls that no worker has taken, of any gear; 0 if not counted */
    unsigned weight;  /* how many calls this one stands for */
    size_t bytes_read, bytes_written;
    size_t bytes_written_away; /* of those, what only the device has now */
    DeviceForecast device;
    bool is_device_idle, is_host_gear, can_split;
    bool is_settled; /* it has been sent to the host already, and is only to be timed */
} Query;

typedef enum Route { ROUTE_HOST, ROUTE_DEVICE, ROUTE_BOTH } Route;

typedef struct Placement {
    Route route;
    double time;       /* expected, on the side that it goes to; on each, for ROUTE_BOTH */
    double share;      /* of the indices that the device takes, for ROUTE_BOTH */
    unsigned stride;   /* only one in this many such calls needs a query */
    bool prepares;     /* call device_prepare */
    bool awaits_build; /* it downloads only for want of its kernel, so the writers are not charged for that */
    bool is_timed;     /* report the kernel's time */
    bool is_probe;     /* and hold its claims until then */
    bool may_hand_over; /* it may be long on the host, so call policy_hands_over as it goes */
} Placement;

Placement policy_decide(MachineModel *machine, GearModel *gear, const Query *query);

/* For what is left of a loop, which would take `time` on the host. Ask again only if the result
 * has `may_hand_over`. */
Placement policy_hands_over(const MachineModel *machine, const GearModel *gear, const Query *query,
                            double time);

/* After a timed launch; `time` is 0 if it failed. */
void policy_note_kernel(const MachineModel *machine, GearModel *gear, size_t size, size_t bytes_up,
                        double time);

/* After a fetch, on an idle device, of what a launch of `writer` wrote. */
void policy_note_fetch(MachineModel *machine, PlacementState *writer, size_t bytes, double time);

/* Launches of one gear and size class, none timed, that kept the device busy from end to end. */
typedef struct LaunchRun {
    size_t size, bytes_up; /* of the last */
    unsigned count;
    double time;
    bool began_idle, ended_idle;
} LaunchRun;

/* A run is reported once it is this long, if it has not ended. */
enum { LONG_RUN = 128 };

void policy_note_run(MachineModel *machine, GearModel *gear, const LaunchRun *run);

/* After ROUTE_BOTH, with the time that each side took. */
void policy_note_split(GearModel *gear, size_t size, double share, const double times[SIDES]);

#endif
