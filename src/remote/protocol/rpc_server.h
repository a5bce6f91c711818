/* The callee's side of a remote call. The gear runs as a task of its own, on copies of its data gears. When
 * that has finished, all that it could write is sent back. */
#ifndef GEARS_REMOTE_RPC_SERVER_H
#define GEARS_REMOTE_RPC_SERVER_H

#include "context/task/task.h"
#include "remote/wire/transport.h"

/* These two are called under the transport lock. */
void rpc_server_open_call(Inbound *inbound);
void rpc_server_deliver_call(Inbound *inbound);

/* If the Task is a remote call's, tells the caller that it is certain to fail. Any thread may call. */
void rpc_server_send_fail_fast(const Task *task, const Failure *failure);

#endif
