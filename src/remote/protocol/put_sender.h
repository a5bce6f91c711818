/* Sends puts to other ranks, with credit-based flow control. put_receiver.h is the other side.
 *
 * The puts to one key of one rank form a queue, and leave in order, each when its data is ready. So a put
 * that waits for its data delays no other key.
 *
 * Each item is charged against the receiver's *window* until the receiver gives credit for it. While the
 * window is full, a queue whose first put is ready is *blocked*. The sender then *offers* its key, and the
 * receiver may *pull* one item at a time past the window. So a full window keeps nothing from a task that
 * needs it. Offers take the receiver's memory too, so their number has a limit, which grows only if the job
 * would otherwise stall.
 *
 * Invariant: a destination has blocked queues only while its window is full, and unoffered ones only while
 * its offers are at their limit. */
#ifndef GEARS_REMOTE_PUT_SENDER_H
#define GEARS_REMOTE_PUT_SENDER_H

#include "remote/protocol/item.h"
#include "remote/wire/keys.h"
#include "remote/wire/transport.h"

/* ---- From any thread ---- */

/* For gears_put and gears_update. */
Failure *put_sender_put(const char *key, const Resolved *resolved, bool replaces_head, gears_site site);

/* These answer a take or a peek, from any rank. The second takes over the failure. */
void put_sender_answer(RankKey address, const Resolved *resolved, const gears_site *site);
void put_sender_refuse(RankKey address, Failure *failure);

/* ---- Under the transport lock ---- */

void put_sender_open(void);
void put_sender_close(void);

void put_sender_take_credit(Inbound *inbound);
void put_sender_take_pull(Inbound *inbound);

/* Sends the key's ready updates whatever the window, so that a take or a peek from here does not pass
 * them. */
void put_sender_flush_updates(RankKey address);

/* Whether a blocked put still claims its data gear, so that tasks may be waiting for it. */
bool put_sender_holds_claims(void);

/* Makes those copy their data and release their claims. */
void put_sender_release_claims(void);

bool put_sender_has_unoffered(void);
void put_sender_offer_more(void);

#endif
