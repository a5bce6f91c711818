/* A take or a peek of another rank's key.
 *
 * The call waits here, on a key of its own for each of its keys. A question goes round the ranks that have
 * them, lowest first. At each, a *proxy* waits for that rank's keys as any call would; it then puts what it
 * got to the call's own keys, and sends the question on. As all calls collect in the same order of ranks,
 * they cannot each hold what another needs next.
 *
 * A withdrawal follows the question's path, so it either finds the proxy or runs out of ranks. */
#ifndef GEARS_REMOTE_TAKES_H
#define GEARS_REMOTE_TAKES_H

#include "context/rank_hooks.h"
#include "remote/wire/transport.h"

/* For any thread, as in RankHooks. */
Asking *takes_plan(const Call *call, const gears_argument *arguments, unsigned count, const char **names);
void takes_ask(Asking *asking);
void takes_end(Asking *asking, bool is_cancelled);

/* At the desk. */
void takes_answer(Inbound *inbound);
void takes_withdraw(Inbound *inbound);

#endif
