/* A gear that is started on another rank; visits.h is the other side.
 *
 * The call waits here like any other. Once ready, it sends its values and all that it reads, and keeps its
 * claims until the task has finished there and what it wrote is back. So the order rule needs nothing from
 * the ranks. The calls to one rank leave in turn, while less than a window of their data is there. */
#ifndef GEARS_REMOTE_RPC_CLIENT_H
#define GEARS_REMOTE_RPC_CLIENT_H

#include "remote/wire/transport.h"

/* It leads a call's parcel. Then come the gear, its values, a Part for each data parameter, and payloads. */
typedef struct RpcHeader {
    void *token;
    gears_place place;
    int priority;
    bool iterates;
    size_t extent[3];
} RpcHeader;

/* It leads the result's parcel. Then come one failure, for both the ending and any poison; and with
 * `has_values`, whether each data parameter is poisoned, and payloads. */
typedef struct RpcResultHeader {
    void *token;
    bool has_failed;
    bool is_cancelled; /* by a failure that was handled there */
    bool has_values;
} RpcResultHeader;

/* Arguments that overlap are the same memory there too: a *span*, which one of them stands for. */
typedef struct RpcArgument {
    size_t offset, bytes; /* in the span */
    unsigned leader;
    /* The rest is set in the one that stands for it. */
    unsigned most_aligned; /* its copy has this one's type */
    size_t span_bytes;
    unsigned padding; /* before its copy, so that each part is aligned as it was */
    bool is_sent, is_returned;
} RpcArgument;

/* ---- From any thread ---- */

/* As in RankHooks. */
void rpc_client_depart(Call *call);

/* If so, a call of it departs only to wait again, for what it passes. */
bool rpc_client_has_pass_parameter(const gears_gear *gear);

/* ---- At the desk ---- */

void rpc_client_open(void);
void rpc_client_close(void);

void rpc_client_open_result(Inbound *inbound);
void rpc_client_deliver_result(Inbound *inbound);

/* See forewarning.h. It comes before the result. */
void rpc_client_take_fail_fast(Inbound *inbound);

#endif
