/* The receiving side of a put from another rank; puts.h tells of windows, offers and pulls. All at the desk.
 *
 * An item is credited once it has been dropped, or the first call to get it has done with it; so neither a
 * full queue nor a crowd of slow takers lets more in. Past the window an offer is pulled only for a call that
 * lacks nothing but keys, and only a few such items are let in ahead of their use, unless the rank has
 * nothing to do. */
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
