/* The post office: the one place where parcels leave and arrive.
 *
 * Whoever holds its lock is *at the desk*. The link, and all state in this folder that does not say
 * otherwise, is used only there. Nobody waits for the desk on the way to sending: a thread hands in an errand
 * and then tries the lock, and whoever has it looks for errands again after letting go. Both steps are
 * sequentially consistent, so one of the two runs the errand. Errands run in the order they were handed in.
 *
 * No gear's body runs at the desk. Calls that become ready are left in the Local of the thread that was
 * there, which is always counted as an activity (scheduler/sleep.h), and dispatches them afterwards. */
#ifndef GEARS_REMOTE_TRANSPORT_H
#define GEARS_REMOTE_TRANSPORT_H

#include "remote/wire/message.h"

/* What to do with a kind of parcel. `open` may be NULL; `deliver` follows it once the bodies are there. */
typedef struct MessageHandler {
    void (*open)(Inbound *inbound);
    void (*deliver)(Inbound *inbound);
} MessageHandler;

void transport_open(const MessageHandler handlers[MESSAGE_KINDS]);
void transport_close(void);

/* ---- From any thread, at the desk or not ---- */

void transport_defer(DeferredOp *deferred, void (*run)(DeferredOp *deferred));

/* An errand of post_send. */
void transport_send_deferred(Message *message);

/* False if the desk is taken, or this thread may not use the link. */
bool transport_try_lock(void);
void transport_lock(void);
void transport_unlock(void);

bool transport_has_deferred(void);
bool transport_is_locked(void);

/* When something last moved, in ticks. */
uint64_t transport_last_moved(void);

/* ---- At the desk ---- */

/* The parcel is sealed. */
void transport_send(Message *message);

/* Sends a short parcel of one number and one text. */
void transport_send_control(int rank, MessageKind kind, size_t number, const char *text);

/* Gives whether anything moved. */
bool transport_poll(void);

/* Whether no errand, transfer or delivery is unfinished. */
bool transport_is_idle(void);

/* Parcels, since it opened. */
uint64_t transport_sent_count(void);
uint64_t transport_received_count(void);

#endif
