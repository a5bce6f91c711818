/* The caller's side of a remote call: a gear started on another rank. rpc_server.h is the other side.
 *
 * The call waits here like any other. Once ready, it sends its values and all that it reads, and keeps its
 * claims until the task has finished there and what it wrote is back. So the order rule is kept on this rank
 * alone. A backlog limits the calls to one rank to a window of their data. */
#ifndef GEARS_REMOTE_RPC_CLIENT_H
#define GEARS_REMOTE_RPC_CLIENT_H

#include "base/block.h"
#include "remote/wire/transport.h"

/* It begins a call's message. Then come the gear, its values, an RpcArgument for each data parameter, and
 * payloads. */
typedef struct RpcHeader {
    void *token;
    gears_place place;
    int priority;
    FloatMode float_mode;
    bool iterates;
    size_t extent[3];
} RpcHeader;

/* It begins the result's message. Then comes one failure, for both the task and any poison. With
 * `has_values` there follow a flag of poison for each data parameter, and payloads. */
typedef struct RpcResultHeader {
    void *token;
    bool has_failed;
    bool has_values;
} RpcResultHeader;

/* Arguments that overlap share one copy on the other rank. That is their *span*, and one of them is its
 * leader. The span moves as a whole, unless there is a block among them. Then it `is_packed`, and each moves
 * only its own bytes. */
typedef struct RpcArgument {
    size_t offset, bytes; /* in the span */
    Pitch pitch;
    unsigned leader;
    bool is_packed;
    bool is_sent, is_returned; /* only in the leader, unless it is packed */
    /* The rest is set only in the leader. */
    unsigned most_aligned; /* the copy has this argument's type */
    size_t span_bytes;
    unsigned padding; /* before the copy, so that each argument is aligned as it was */
    bool is_zeros;    /* it is not sent, and starts as zeros */
} RpcArgument;

/* What a packed argument moves, if its span begins at `start`. */
static inline Block rpc_block(const RpcArgument *part, const char *start) {
    return (Block){(uintptr_t)start + part->offset, part->bytes, part->pitch};
}

/* ---- From any thread ---- */

/* A rank as a place for `on`. */
gears_place rpc_client_place(int rank);

/* As in RankHooks. */
Failure *rpc_client_check(const gears_request *request, const gears_gear *gear);
gears_place rpc_client_settle_place(gears_place place);
void rpc_client_depart(Call *call);

/* If so, a call of it waits a second time after it departs, for those parameters. */
bool rpc_client_has_pass_parameter(const gears_gear *gear);

/* ---- Under the transport lock ---- */

void rpc_client_open(void);
void rpc_client_close(void);

void rpc_client_open_result(Inbound *inbound);
void rpc_client_deliver_result(Inbound *inbound);

/* See control/fail_fast.h. It comes before the result. */
void rpc_client_take_fail_fast(Inbound *inbound);

#endif
