/* Sends messages, and delivers those that arrive to their handlers, in order for each sender.
 *
 * The transport lock guards the link, and all state in src/remote/ that does not say otherwise. A sender
 * never waits for it: it pushes a deferred operation and then tries the lock, and the holder looks for
 * deferred operations again after it unlocks. Both steps are sequentially consistent, so one of the two runs
 * the operation. They run in the order they were deferred.
 *
 * No gear's body runs under the lock. Calls that become ready are left in the holder's Local, and it
 * dispatches them afterwards. The holder is always counted as an activity (scheduler/sleep.h). */
#ifndef GEARS_REMOTE_TRANSPORT_H
#define GEARS_REMOTE_TRANSPORT_H

#include "remote/wire/message.h"

/* What to do with a kind of message. `open` may be NULL; `deliver` follows it once the bodies are there. */
typedef struct MessageHandler {
    void (*open)(Inbound *inbound);
    void (*deliver)(Inbound *inbound);
} MessageHandler;

void transport_open(const MessageHandler handlers[MESSAGE_KINDS]);
void transport_close(void);

/* ---- From any thread, with the lock or without ---- */

void transport_defer(DeferredOp *deferred, void (*run)(DeferredOp *deferred));

/* Defers a transport_send. */
void transport_send_deferred(Message *message);

/* False if the lock is held, or this thread may not use the link. */
bool transport_try_lock(void);
void transport_lock(void);
void transport_unlock(void);

bool transport_has_deferred(void);
bool transport_is_locked(void);

/* The time of the last traffic, in ticks. */
uint64_t transport_last_moved(void);

/* ---- Under the lock ---- */

/* The message has been sealed. */
void transport_send(Message *message);

/* Sends a short message of one number and one text. */
void transport_send_control(int rank, MessageKind kind, size_t number, const char *text);

/* Gives whether anything moved. */
bool transport_poll(void);

/* Whether no deferred operation, send or receive is unfinished. */
bool transport_is_idle(void);

/* Messages, since it opened. */
uint64_t transport_sent_count(void);
uint64_t transport_received_count(void);

#endif
