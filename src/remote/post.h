/* The post office: the one place where parcels leave and arrive.
 *
 * Whoever holds its lock is *at the desk*. The link, and all state in this folder that does not say
 * otherwise, is used only there. Nobody waits for the desk on the way to sending: a thread hands in an errand
 * and then tries the lock, and whoever has it looks for errands again after letting go. Both steps are
 * sequentially consistent, so one of the two runs the errand. Errands run in the order they were handed in.
 *
 * No gear's body runs at the desk. Calls that become ready are left in the Local of the thread that was
 * there, which is always counted as an activity (scheduler/sleep.h), and dispatches them afterwards. */
#ifndef GEARS_POST_H
#define GEARS_POST_H

#include "remote/parcel.h"

/* What to do with a kind of parcel. `open` may be NULL; `deliver` follows it once the bodies are there. */
typedef struct Recipient {
    void (*open)(Inbound *inbound);
    void (*deliver)(Inbound *inbound);
} Recipient;

void post_open(const Recipient recipients[PARCEL_KINDS]);
void post_close(void);

/* ---- From any thread, at the desk or not ---- */

void post_hand_in(Errand *errand, void (*run)(Errand *errand));

/* An errand of post_send. */
void post_send_soon(Parcel *parcel);

/* False if the desk is taken, or this thread may not use the link. */
bool post_try_enter(void);
void post_enter(void);
void post_leave(void);

bool post_has_errands(void);
bool post_is_attended(void);

/* When something last moved, in ticks. */
uint64_t post_last_moved(void);

/* ---- At the desk ---- */

/* The parcel is sealed. */
void post_send(Parcel *parcel);

/* Sends a short parcel of one number and one text. */
void post_send_note(int rank, ParcelKind kind, size_t number, const char *text);

/* Gives whether anything moved. */
bool post_poll(void);

/* Whether no errand, transfer or delivery is unfinished. */
bool post_is_clear(void);

/* Parcels, since it opened. */
uint64_t post_sent_count(void);
uint64_t post_received_count(void);

#endif
