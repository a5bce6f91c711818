/* The link is all that src/remote/ needs from MPI; src/mpi/ implements it. One thread calls at a time. */
#ifndef GEARS_REMOTE_LINK_H
#define GEARS_REMOTE_LINK_H

#include "context/frame/reduce.h"
#include "context/task/failure.h"

#include <sched.h>
#include <stdint.h>

/* ---- The session ---- */

typedef struct Membership {
    int rank, rank_count;
    int local_rank, local_count; /* among the ranks of this machine */
    int cpus;                    /* its share of the machine's; 0 if there are more ranks than CPUs */
    bool is_funnelled;           /* only the thread that opened the link may use it */
    bool is_embedded;            /* the program initialised MPI */
} Membership;

/* Every rank calls both. `communicator` is the handle of the program's own, or NULL for all ranks.
 * `before_finalize` is called if the program finalises MPI while the link is open. */
Failure *link_open(const int *communicator, void (*before_finalize)(void), Membership *membership);
void link_close(void);

/* Finalises MPI, unless that has been done. If the program is within MPI_Finalize, which may be called only
 * once, it aborts with status 0. */
void link_finalize(void);

/* Flushes this process's streams, as exit does, and kills every rank. */
_Noreturn void link_abort(int status);

/* ---- Blocking collectives, which every rank calls between two link_start_sum ---- */

/* Gives every rank the bytes of rank 0. */
void link_broadcast_blocking(void *bytes, size_t count);

/* Gives every rank the maximum of each value. */
void link_max_blocking(uint64_t *values, int count);

/* Visits each rank's text, in order, on rank 0. */
void link_gather_text(const char *text, void (*visit)(int rank, const char *text, void *argument),
                      void *argument);

/* What to add to this rank's clock to get rank 0's. */
int64_t link_clock_offset(void);

/* ---- Non-blocking calls ---- */

/* A group of operations. Their memory is in use until link_poll or request_group_seal calls `done`. */
typedef struct RequestGroup {
    void (*done)(struct RequestGroup *requests);
    size_t unfinished;
    bool is_open_ended; /* it waits for other ranks to join in, so it may never finish */
} RequestGroup;

static inline RequestGroup request_group_new(void (*done)(RequestGroup *requests)) {
    return (RequestGroup){done, 1, false};
}

/* After the last operation has been added. */
static inline void request_group_seal(RequestGroup *requests) {
    if (!--requests->unfinished) requests->done(requests);
}

/* Longer data goes in pieces of this size, as MPI counts in ints. All ranks choose the same. */
void link_set_piece(size_t bytes);

/* The headers from one rank to another arrive in order. Bodies pair up in the order of these calls. */
void link_send_header(int rank, const void *bytes, size_t count, RequestGroup *requests);
void link_send_body(int rank, const void *bytes, size_t count, RequestGroup *requests);
void link_receive_body(int rank, void *bytes, size_t count, RequestGroup *requests);

/* Sums over the ranks. It has its own communicator, and so no order with the collectives below. */
void link_start_sum(uint64_t *values, int count);
bool link_sum_has_ended(void);

void link_max(uint64_t *greatest, int count, RequestGroup *requests);
void link_broadcast(void *bytes, size_t count, int root, RequestGroup *requests);

/* With a negative root, every rank gets the result. One runs at a time. */
void link_reduce(void *bytes, size_t count, const Reducer *reducer, int root, RequestGroup *requests);

/* Finishes what it can, and passes at most one header to `receive`. Gives whether anything happened,
 * open-ended groups aside. */
bool link_poll(void (*receive)(int rank, const void *bytes, size_t count));

/* Whether an operation is unfinished, apart from open-ended ones. */
bool link_is_busy(void);

#endif
