/* A put to a gears_rank_key of the caller's own rank. It delivers what a put from another rank would: a copy,
 * made once the value is ready, behind the earlier such puts to that key.
 *
 * It does not go through the transport, which may be busy or belong to another thread. So a put that is ready
 * is delivered before the call returns, and the task's next take or peek finds it. Any thread may call. */
#ifndef GEARS_REMOTE_PUT_SELF_H
#define GEARS_REMOTE_PUT_SELF_H

#include "remote/protocol/item.h"

/* For a value that no task can be writing. */
void put_self_now(const char *key, const Resolved *resolved, unsigned marks);

/* Waits for the value in a transfer of `gear`. `site` and `parent` are as for transfer_make_call. */
void put_self_when_ready(const char *key, const Resolved *resolved, unsigned marks, const gears_gear *gear,
                         const gears_site *site, Task *parent);

#endif
