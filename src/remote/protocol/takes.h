/* A take or a peek of another rank's key.
 *
 * The call waits here, on a private answer key for each of its keys. A request visits the ranks that have
 * those keys, lowest first. On each, a *proxy* call waits for that rank's keys as any call would. It then
 * puts what it got to the answer keys, and forwards the request. All calls visit ranks in the same order, so
 * they cannot deadlock by each holding what another needs next.
 *
 * A cancellation follows the request's path, so it either finds the proxy or runs out of ranks. */
#ifndef GEARS_REMOTE_TAKES_H
#define GEARS_REMOTE_TAKES_H

#include "context/task/rank_hooks.h"
#include "remote/wire/transport.h"

/* For any thread, as in RankHooks. */
Asking *takes_plan(const Call *call, const gears_argument *arguments, unsigned count, const char **names);
void takes_ask(Asking *asking);
void takes_end(Asking *asking, bool is_cancelled);

/* Under the transport lock. */
void takes_answer(Inbound *inbound);
void takes_cancel(Inbound *inbound);

#endif
