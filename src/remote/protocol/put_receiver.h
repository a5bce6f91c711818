/* Receives the puts of other ranks, and gives their senders credit. put_sender.h explains windows, offers and
 * pulls. All is under the transport lock.
 *
 * An item is credited once it has been dropped, or the first call to get it has finished with it. So neither
 * a long queue nor many slow takers let more in. Past the window, an offer is pulled only for a call that
 * lacks nothing but keys. Only a few such items are let in ahead of their use, unless the rank is idle. */
#ifndef GEARS_REMOTE_PUT_RECEIVER_H
#define GEARS_REMOTE_PUT_RECEIVER_H

#include "remote/wire/transport.h"

void put_receiver_open(void);
void put_receiver_close(void);

void put_receiver_open_item(Inbound *inbound);
void put_receiver_deliver_item(Inbound *inbound);
void put_receiver_take_offer(Inbound *inbound);

/* Before each round of polling. */
void put_receiver_release_retained(void);

/* Gives the credit that is due, and pulls what is needed. */
void put_receiver_poll(bool is_rank_idle);

/* Whether any call waits for a key that is on offer, whatever else it lacks. */
bool put_receiver_has_awaited_offer(void);
void put_receiver_pull_awaited(void);

#endif
