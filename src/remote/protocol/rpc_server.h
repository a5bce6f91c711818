/* A gear that another rank has started here. It runs as a task of its own, on copies of its data gears; when
 * that is finished, what it could write goes back. */
#ifndef GEARS_REMOTE_RPC_SERVER_H
#define GEARS_REMOTE_RPC_SERVER_H

#include "context/task.h"
#include "remote/wire/transport.h"

/* These two are called at the desk. */
void rpc_server_open_call(Inbound *inbound);
void rpc_server_deliver_call(Inbound *inbound);

/* If the Task is a visit's, tells its caller that it is bound to fail. Any thread may call. */
void rpc_server_send_fail_fast(const Task *task, const Failure *failure);

#endif
